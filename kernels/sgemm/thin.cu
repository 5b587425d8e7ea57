// Thin products, such as a matrix times a vector: read the large matrix once,
// as fast as memory allows.
//
// When M or N is small, each element of the large matrix is used only a few
// times, so a tile in shared memory would save nothing. It goes straight into
// registers. The block's tile is tiny, so its threads share out K instead, and
// add their sums together at the end.
//
// Shapes: any, but slow unless M or N is small.
// Launch: THREADS threads, and blocks as for split-K. Then sum_slices.

#include "fragments.cuh"

#ifndef BM  // a launcher may give all of these with -D
#define BM 4
#define BN 1
#define THREADS 128
// How many values of k a thread asks for before it needs the first.
#define AHEAD 8
// Floats in each access to B: 4 if N and BN are multiples of 4, else 1.
#define VEC 1
#endif
#include "slices.cuh"

// Threads lie ACROSS the tile's columns and DEEP along K. Each has TN columns.
constexpr int TN = BN < 4 ? BN : 4;
constexpr int ACROSS = BN / TN, DEEP = THREADS / ACROSS;
static_assert(BN % TN == 0 && 32 % ACROSS == 0, "a warp covers whole rows");

// What is read ONCE is marked as such, and so is the first to leave the caches.
template <bool ONCE, typename T>
__device__ __forceinline__ T read(const T* from) {
    return ONCE ? __ldcs(from) : *from;
}

extern "C" __global__ void __launch_bounds__(THREADS, 1)
sgemm_thin(const float* __restrict__ A, const float* __restrict__ B,
           float* C, float* partial,
           int M, int N, int K, int whole, int split, int depth) {
    Piece p = find_piece(blockIdx.x, C, partial, M, N, K, whole, split, depth);
    int col = threadIdx.x % ACROSS * TN;

    // Past an edge, the last row or column is read again, and those sums are
    // thrown away. So the loop needs no guards.
    const float *a_rows[BM], *b_columns[TN];
    for (int m = 0; m < BM; ++m)
        a_rows[m] = A + size_t(min(p.i0 + m, M - 1)) * K + p.k0;
    for (int n = 0; n < TN; n += VEC)
        b_columns[n] = B + size_t(p.k0) * N + min(p.j0 + col + n, N - VEC);

    // In a tile only a thread or two wide, A is the large matrix.
    constexpr bool TALL = ACROSS <= 2;
    constexpr int TRIPS_AT_ONCE = AHEAD;
    float acc[BM][TN] = {};
#pragma unroll TRIPS_AT_ONCE
    for (int k = threadIdx.x / ACROSS; k < p.depth; k += DEEP) {
        float a[BM], b[TN];
        for (int m = 0; m < BM; ++m) a[m] = read<TALL>(a_rows[m] + k);
#if VEC == 4
        float4 v = read<!TALL>((const float4*)(b_columns[0] + size_t(k) * N));
        b[0] = v.x, b[1] = v.y, b[2] = v.z, b[3] = v.w;
#else
        for (int n = 0; n < TN; ++n)
            b[n] = read<!TALL>(b_columns[n] + size_t(k) * N);
#endif
        add_outer_product(acc, a, b);
    }

    // Add up within each warp, and then across the warps.
    __shared__ float of_warp[THREADS / 32][BM][BN];
#pragma unroll
    for (int m = 0; m < BM; ++m) {
#pragma unroll
        for (int n = 0; n < TN; ++n) {
            float sum = acc[m][n];
#pragma unroll
            for (int gap = 16; gap >= ACROSS; gap /= 2)
                sum += __shfl_xor_sync(0xffffffff, sum, gap);
            if (threadIdx.x % 32 < ACROSS)
                of_warp[threadIdx.x / 32][m][col + n] = sum;
        }
    }
    __syncthreads();
    for (int e = threadIdx.x; e < BM * BN; e += THREADS) {
        int i = e / BN, j = e % BN;
        float sum = 0.0f;
        for (int w = 0; w < THREADS / 32; ++w) sum += of_warp[w][i][j];
        if (i < M - p.i0 && j < p.cols)
            p.out[size_t(i) * p.stride + j] = sum;
    }
}
