// Each pixel of an N x N image becomes the mean of K pixels of its column.
extern "C" __global__ void probe(const float* A, const float* B, float* C, int M, int N, int K) {
    int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0;
    for (int k = 0; k < K; ++k) sum += A[min(i + k, N - 1) * N + j];
    C[i * N + j] = sum / K;
}
