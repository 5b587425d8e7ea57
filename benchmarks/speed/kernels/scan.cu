// Each block scans its stretch of A, by doubling gaps.
extern "C" __global__ void probe(const float* A, const float* B, float* C, int M, int N, int K) {
    __shared__ float sums[1024];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    sums[t] = A[i];
    for (int gap = 1; gap < blockDim.x; gap *= 2) {
        __syncthreads();
        float left = t >= gap ? sums[t - gap] : 0;
        __syncthreads();
        sums[t] += left;
    }
    C[i] = sums[t];
}
