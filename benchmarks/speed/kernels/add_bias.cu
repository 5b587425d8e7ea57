// Adds the row B to each of M rows of N, and keeps what is positive.
extern "C" __global__ void probe(const float* A, const float* B, float* C, int M, int N, int K) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < M * N) C[i] = fmaxf(A[i] + B[i % N], 0.0f);
}
