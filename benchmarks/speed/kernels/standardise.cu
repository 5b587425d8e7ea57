// Each warp scales one of M rows of N to a mean of 0 and a variance of 1.
extern "C" __global__ void probe(const float* A, const float* B, float* C, int M, int N, int K) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    float sum = 0, squares = 0;
    for (int j = lane; j < N; j += 32) {
        float x = A[row * N + j];
        sum += x;
        squares += x * x;
    }
    for (int gap = 16; gap > 0; gap /= 2) {
        sum += __shfl_xor_sync(~0u, sum, gap);
        squares += __shfl_xor_sync(~0u, squares, gap);
    }
    float mean = sum / N, scale = rsqrtf(squares / N - mean * mean);
    for (int j = lane; j < N; j += 32) C[row * N + j] = (A[row * N + j] - mean) * scale;
}
