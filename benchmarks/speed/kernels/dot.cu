// The dot product of N elements, by a grid of any size with blocks of 256.
extern "C" __global__ void probe(const float* A, const float* B, float* C, int M, int N, int K) {
    __shared__ float sums[256];
    float sum = 0;
    for (int i = blockIdx.x * 256 + threadIdx.x; i < N; i += gridDim.x * 256) sum += A[i] * B[i];
    sums[threadIdx.x] = sum;
    for (int gap = 128; gap > 0; gap /= 2) {
        __syncthreads();
        if (threadIdx.x < gap) sums[threadIdx.x] += sums[threadIdx.x + gap];
    }
    if (threadIdx.x == 0) atomicAdd(C, sums[0]);
}
