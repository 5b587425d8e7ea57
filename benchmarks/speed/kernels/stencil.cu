// One step of heat flow on an N x N plate.
extern "C" __global__ void probe(const float* A, const float* B, float* C, int M, int N, int K) {
    int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
    if (i == 0 || j == 0 || i >= N - 1 || j >= N - 1) return;
    int at = i * N + j;
    C[at] = 0.25f * (A[at - 1] + A[at + 1] + A[at - N] + A[at + N]);
}
