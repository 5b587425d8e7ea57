// Each block scales one row of N to a root mean square of 1, and weighs it by B.
extern "C" __global__ void probe(const float* A, const float* B, float* C, int M, int N, int K) {
    __shared__ float of_warp[32];
    const float* row = A + blockIdx.x * N;
    float squares = 0, total = 0;
    for (int j = threadIdx.x; j < N; j += blockDim.x) squares += row[j] * row[j];
    for (int gap = 16; gap > 0; gap /= 2) squares += __shfl_down_sync(~0u, squares, gap);
    if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = squares;
    __syncthreads();
    for (int warp = 0; warp < blockDim.x / 32; ++warp) total += of_warp[warp];
    float scale = rsqrtf(total / N);
    for (int j = threadIdx.x; j < N; j += blockDim.x) C[blockIdx.x * N + j] = row[j] * scale * B[j];
}
