// Softmax of each of M rows of N. LANES threads share a row: 1 or 32.
extern "C" __global__ void probe(const float* A, const float* B, float* C, int M, int N, int K) {
    int thread = blockIdx.x * blockDim.x + threadIdx.x, row = thread / LANES, lane = thread % LANES;
    float top = -1e30f, sum = 0;
    for (int j = lane; j < N; j += LANES) top = fmaxf(top, A[row * N + j]);
    for (int gap = LANES / 2; gap > 0; gap /= 2) top = fmaxf(top, __shfl_xor_sync(~0u, top, gap));
    for (int j = lane; j < N; j += LANES) sum += expf(A[row * N + j] - top);
    for (int gap = LANES / 2; gap > 0; gap /= 2) sum += __shfl_xor_sync(~0u, sum, gap);
    for (int j = lane; j < N; j += LANES) C[row * N + j] = expf(A[row * N + j] - top) / sum;
}
