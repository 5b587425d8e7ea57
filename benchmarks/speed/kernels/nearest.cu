// For each of N points of four floats, the squared distance to the nearest of K centres.
extern "C" __global__ void probe(const float* A, const float* B, float* C, int M, int N, int K) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 point = ((const float4*)A)[i];
    float best = 1e30f;
    for (int k = 0; k < K; ++k) {
        float4 centre = ((const float4*)B)[k];
        float x = point.x - centre.x, y = point.y - centre.y, z = point.z - centre.z, w = point.w - centre.w;
        best = fminf(best, x * x + y * y + z * z + w * w);
    }
    C[i] = best;
}
