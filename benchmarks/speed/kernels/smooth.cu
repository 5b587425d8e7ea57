// N values under a filter B of radius R, through a tile with a halo. Blocks have 256 threads.
extern "C" __global__ void probe(const float* A, const float* B, float* C, int M, int N, int K) {
    __shared__ float tile[256 + 2 * R], weights[2 * R + 1];
    int t = threadIdx.x, first = blockIdx.x * 256;
    for (int s = t; s < 256 + 2 * R; s += 256) {
        int j = first - R + s;
        tile[s] = j >= 0 && j < N ? A[j] : 0;
    }
    if (t <= 2 * R) weights[t] = B[t];
    __syncthreads();
    float sum = 0;
    for (int k = 0; k <= 2 * R; ++k) sum += weights[k] * tile[t + k];
    C[first + t] = sum;
}
