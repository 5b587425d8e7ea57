// Each thread throws K points at a square, and counts those inside its circle.
extern "C" __global__ void probe(const float* A, const float* B, float* C, int M, int N, int K) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, state = i * 2654435761u + 1;
    int inside = 0;
    for (int k = 0; k < K; ++k) {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
        float x = (state >> 16) / 65536.0f, y = (state & 65535) / 65536.0f;
        inside += x * x + y * y < 1;
    }
    C[i] = inside;
}
