// The pull on each of N points in a plane from all the others. A holds x, and B holds y.
extern "C" __global__ void probe(const float* A, const float* B, float* C, int M, int N, int K) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float x = A[i], y = B[i], pull_x = 0, pull_y = 0;
    for (int j = 0; j < N; ++j) {
        float dx = A[j] - x, dy = B[j] - y;
        float inverse = rsqrtf(dx * dx + dy * dy + 0.01f), cube = inverse * inverse * inverse;
        pull_x += dx * cube;
        pull_y += dy * cube;
    }
    C[2 * i] = pull_x;
    C[2 * i + 1] = pull_y;
}
