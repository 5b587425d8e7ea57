// Moves N particles, each a record of six floats: three of position, and three of speed.
extern "C" __global__ void probe(const float* A, const float* B, float* C, int M, int N, int K) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    for (int axis = 0; axis < 3; ++axis) C[3 * i + axis] = A[6 * i + axis] + 0.01f * A[6 * i + 3 + axis];
}
