// One step of an optimiser over N weights, which C holds.
extern "C" __global__ void probe(const float* A, const float* B, float* C, int M, int N, int K) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    C[i] -= 0.001f * A[i] / (sqrtf(B[i] * B[i]) + 1e-8f);
}
