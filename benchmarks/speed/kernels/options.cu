// The Black-Scholes price of N call options.
extern "C" __global__ void probe(const float* A, const float* B, float* C, int M, int N, int K) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float price = A[i] + 2, years = B[i] + 2, spread = 0.3f * sqrtf(years);
    float d = (logf(price / 2.0f) + 0.065f * years) / spread;
    C[i] = price * normcdff(d) - 2.0f * expf(-0.02f * years) * normcdff(d - spread);
}
