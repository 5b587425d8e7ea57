// An N x N image, turned by a quarter.
extern "C" __global__ void probe(const float* A, const float* B, float* C, int M, int N, int K) {
    int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
    C[i * N + j] = A[(N - 1 - j) * N + i];
}
