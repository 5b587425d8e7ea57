// A matrix of K diagonals, each N long, times a vector.
extern "C" __global__ void probe(const float* A, const float* B, float* C, int M, int N, int K) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int k = 0; k < K; ++k) sum += A[k * N + i] * B[i + k];
    C[i] = sum;
}
