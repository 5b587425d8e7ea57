// Each thread makes the running sums of one column of an M x N matrix.
extern "C" __global__ void probe(const float* A, const float* B, float* C, int M, int N, int K) {
    int j = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int i = 0; i < M; ++i) C[i * N + j] = sum += A[i * N + j];
}
