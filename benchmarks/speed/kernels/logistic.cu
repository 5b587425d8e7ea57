// K turns of the logistic map from each of N starting values, in double precision.
extern "C" __global__ void probe(const float* A, const float* B, float* C, int M, int N, int K) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    double x = fabsf(A[i]);
    for (int k = 0; k < K; ++k) x = 3.9 * x * (1 - x);
    C[i] = x;
}
