// Each block finds the largest of one row of N.
extern "C" __global__ void probe(const float* A, const float* B, float* C, int M, int N, int K) {
    __shared__ float tops[1024];
    int t = threadIdx.x;
    float top = -1e30f;
    for (int j = t; j < N; j += blockDim.x) top = fmaxf(top, A[blockIdx.x * N + j]);
    tops[t] = top;
    for (int gap = blockDim.x / 2; gap > 0; gap /= 2) {
        __syncthreads();
        if (t < gap) tops[t] = fmaxf(tops[t], tops[t + gap]);
    }
    if (t == 0) C[blockIdx.x] = tops[0];
}
