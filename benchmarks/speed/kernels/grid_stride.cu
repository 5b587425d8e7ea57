// C = 2 A + B over N elements, by a grid of any size.
extern "C" __global__ void probe(const float* A, const float* B, float* C, int M, int N, int K) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < N; i += gridDim.x * blockDim.x)
        C[i] = 2 * A[i] + B[i];
}
