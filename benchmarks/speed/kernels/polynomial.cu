// At each of N points, the polynomial whose K coefficients are B.
extern "C" __global__ void probe(const float* A, const float* B, float* C, int M, int N, int K) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float x = A[i], value = 0;
    for (int k = 0; k < K; ++k) value = value * x + B[k];
    C[i] = value;
}
