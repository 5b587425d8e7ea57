// Doubles the sides of an image, to N x N, by blending the four nearest pixels.
extern "C" __global__ void probe(const float* A, const float* B, float* C, int M, int N, int K) {
    int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
    int half = N / 2, left = j / 2, top = i / 2;
    int right = min(left + j % 2, half - 1), bottom = min(top + i % 2, half - 1);
    C[i * N + j] = 0.25f * (A[top * half + left] + A[top * half + right] +
                            A[bottom * half + left] + A[bottom * half + right]);
}
