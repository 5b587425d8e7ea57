// Counts N values from -1 to 1 in BINS bins, in a copy for each block.
extern "C" __global__ void probe(const float* A, const float* B, float* C, int M, int N, int K) {
    __shared__ int counts[BINS];
    if (threadIdx.x < BINS) counts[threadIdx.x] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < N; i += gridDim.x * blockDim.x)
        atomicAdd(&counts[min(int((A[i] + 1) * BINS / 2), BINS - 1)], 1);
    __syncthreads();
    if (threadIdx.x < BINS) atomicAdd(&C[threadIdx.x], float(counts[threadIdx.x]));
}
