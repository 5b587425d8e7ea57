// Each thread doubles K elements, a block's width apart.
extern "C" __global__ void probe(const float* A, const float* B, float* C, int M, int N, int K) {
    int first = blockIdx.x * blockDim.x * K + threadIdx.x;
    for (int k = 0; k < K; ++k) C[first + k * blockDim.x] = 2 * A[first + k * blockDim.x];
}
