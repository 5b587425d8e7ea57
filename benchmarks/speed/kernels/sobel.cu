// The strength of the edge at each inner pixel of an N x N image.
extern "C" __global__ void probe(const float* A, const float* B, float* C, int M, int N, int K) {
    int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
    if (i == 0 || j == 0 || i >= N - 1 || j >= N - 1) return;
    const float *up = A + (i - 1) * N + j, *here = up + N, *down = here + N;
    float x = up[1] + 2 * here[1] + down[1] - up[-1] - 2 * here[-1] - down[-1];
    float y = down[-1] + 2 * down[0] + down[1] - up[-1] - 2 * up[0] - up[1];
    C[i * N + j] = sqrtf(x * x + y * y);
}
