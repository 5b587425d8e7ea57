// N pixels of three floats each become one float each.
extern "C" __global__ void probe(const float* A, const float* B, float* C, int M, int N, int K) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < N) C[i] = 0.21f * A[3 * i] + 0.72f * A[3 * i + 1] + 0.07f * A[3 * i + 2];
}
