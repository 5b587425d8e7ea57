// The largest of each 2 x 2 square of an image that is 2N on a side.
extern "C" __global__ void probe(const float* A, const float* B, float* C, int M, int N, int K) {
    int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
    const float* corner = A + 4 * i * N + 2 * j;
    C[i * N + j] = fmaxf(fmaxf(corner[0], corner[1]), fmaxf(corner[2 * N], corner[2 * N + 1]));
}
