// An M x N matrix times a vector. LANES threads share a row: 1 or 32.
extern "C" __global__ void probe(const float* A, const float* B, float* C, int M, int N, int K) {
    int thread = blockIdx.x * blockDim.x + threadIdx.x, row = thread / LANES, lane = thread % LANES;
    float sum = 0;
    for (int j = lane; j < N; j += LANES) sum += A[row * N + j] * B[j];
    for (int gap = LANES / 2; gap > 0; gap /= 2) sum += __shfl_down_sync(~0u, sum, gap);
    if (lane == 0) C[row] = sum;
}
