// The potential at each of N points on a line, from K charges that pass through shared memory.
extern "C" __global__ void probe(const float* A, const float* B, float* C, int M, int N, int K) {
    __shared__ float places[256], charges[256];
    int i = blockIdx.x * 256 + threadIdx.x;
    float x = float(i) / N, sum = 0;
    for (int first = 0; first < K; first += 256) {
        places[threadIdx.x] = A[first + threadIdx.x];
        charges[threadIdx.x] = B[first + threadIdx.x];
        __syncthreads();
        for (int k = 0; k < 256; ++k) sum += charges[k] * rsqrtf((x - places[k]) * (x - places[k]) + 1);
        __syncthreads();
    }
    C[i] = sum;
}
