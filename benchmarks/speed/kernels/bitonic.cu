// Each block sorts its stretch of A.
extern "C" __global__ void probe(const float* A, const float* B, float* C, int M, int N, int K) {
    __shared__ float keys[1024];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    float key = A[i];
    for (int size = 2; size <= blockDim.x; size *= 2)
        for (int gap = size / 2; gap > 0; gap /= 2) {
            keys[t] = key;
            __syncthreads();
            float other = keys[t ^ gap];
            __syncthreads();
            key = ((t & gap) == 0) == ((t & size) == 0) ? fminf(key, other) : fmaxf(key, other);
        }
    C[i] = key;
}
