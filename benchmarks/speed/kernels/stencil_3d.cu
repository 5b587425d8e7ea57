// A seven-point stencil on an N x N x M box. Each thread walks through the M layers.
extern "C" __global__ void probe(const float* A, const float* B, float* C, int M, int N, int K) {
    int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
    if (i == 0 || j == 0 || i >= N - 1 || j >= N - 1) return;
    int at = i * N + j, layer = N * N;
    float below = A[at], here = A[at + layer];
    for (int z = 1; z < M - 1; ++z) {
        at += layer;
        float above = A[at + layer];
        C[at] = below + above + A[at - 1] + A[at + 1] + A[at - N] + A[at + N] - 6 * here;
        below = here;
        here = above;
    }
}
