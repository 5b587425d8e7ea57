// Tensor cores, a warp at a time: three BF16 products stand in for one FP32
// product. Each float is split into hi + lo on its way to shared memory.
//
// Shapes: any. Needs sm_80 or later. Values must be finite, and stay finite
// when rounded to BF16.
// Launch: THREADS threads, and a grid of (ceil(N / BN), ceil(M / BM)) blocks.

#include "mma.cuh"

#ifndef ALIGNED  // the launcher sets 1 when N and K are multiples of 4
#define ALIGNED 0
#endif
constexpr int BM = 128, BN = 128, BK = 32;  // a block's tile
constexpr int WM = 64, WN = 64;             // a warp's
constexpr int THREADS = 32 * (BM / WM) * (BN / WN);
// Tensor cores round their sums towards zero, an error that grows with K. So
// after this much of K the sums are added to C in ordinary FP32, and start
// again from 0.
constexpr int LONGEST_RUN = 2048;
static_assert(WM % 16 == 0 && WN % 16 == 0 && BK % 16 == 0,
              "one load_tiles covers 16 x 16");

// The padding puts the 8 rows of a tile in different banks.
template <int ROWS, int COLUMNS>
struct __align__(16) Parts {
    Bf16 hi[ROWS][COLUMNS + 8], lo[ROWS][COLUMNS + 8];
};

// Four floats, or zeros for those that are past `room`.
__device__ __forceinline__ float4 load_clipped(const float* from, int room) {
    if (ALIGNED) return room > 0 ? *(const float4*)from : float4{};
    return make_float4(room > 0 ? from[0] : 0.0f, room > 1 ? from[1] : 0.0f,
                       room > 2 ? from[2] : 0.0f, room > 3 ? from[3] : 0.0f);
}

// The parts of two floats. Each word holds two BF16 values.
__device__ __forceinline__ void
split(float x, float y, unsigned& hi, unsigned& lo) {
    __nv_bfloat162 high = __floats2bfloat162_rn(x, y);
    __nv_bfloat162 low =
        __floats2bfloat162_rn(x - __low2float(high), y - __high2float(high));
    hi = *(unsigned*)&high;
    lo = *(unsigned*)&low;
}

// `rows` and `columns` say how much of the source is left. Past that are zeros.
template <int ROWS, int COLUMNS>
__device__ __forceinline__ void
load_and_split(Parts<ROWS, COLUMNS>& parts, const float* source, int stride,
               int rows, int columns) {
    int j = 4 * threadIdx.x % COLUMNS;
#pragma unroll
    for (int top = 0; top < ROWS; top += 4 * THREADS / COLUMNS) {
        int i = top + 4 * threadIdx.x / COLUMNS;
        float4 four = load_clipped(source + size_t(i) * stride + j,
                                   i < rows ? columns - j : 0);
        uint2 hi, lo;
        split(four.x, four.y, hi.x, lo.x);
        split(four.z, four.w, hi.y, lo.y);
        *(uint2*)&parts.hi[i][j] = hi;
        *(uint2*)&parts.lo[i][j] = lo;
    }
}

// A warp's tile, as pieces of 16 x 8. A lane holds four sums of each.
using Sums = float[WM / 16][WN / 8][4];

// One step, for the warp whose tile starts at (wi, wj).
__device__ __forceinline__ void
multiply(Sums& acc, const Parts<BM, BK>& As, const Parts<BK, BN>& Bs,
         int wi, int wj) {
    // The row of a 16 x 16 piece whose address this lane gives.
    int lane = threadIdx.x % 32, row = lane % 16, column = lane / 16 * 8;
#pragma unroll
    for (int k = 0; k < BK; k += 16) {
        unsigned b_hi[WN / 16][4], b_lo[WN / 16][4];
#pragma unroll
        for (int n = 0; n < WN / 16; ++n) {
            int j = wj + 16 * n + column;
            load_tiles_transposed(b_hi[n], &Bs.hi[k + row][j]);
            load_tiles_transposed(b_lo[n], &Bs.lo[k + row][j]);
        }
#pragma unroll
        for (int m = 0; m < WM / 16; ++m) {
            unsigned a_hi[4], a_lo[4];
            load_tiles(a_hi, &As.hi[wi + 16 * m + row][k + column]);
            load_tiles(a_lo, &As.lo[wi + 16 * m + row][k + column]);
#pragma unroll
            for (int n = 0; n < WN / 8; ++n) {
                mma(acc[m][n], a_lo, &b_hi[n / 2][n % 2 * 2]);
                mma(acc[m][n], a_hi, &b_lo[n / 2][n % 2 * 2]);
                mma(acc[m][n], a_hi, &b_hi[n / 2][n % 2 * 2]);
            }
        }
    }
}

// Stores the tile that starts at C[i0][j0], or adds it to what is there. Of
// each piece, a lane holds two neighbours in each of two rows.
__device__ __forceinline__ void
write_sums(const Sums& acc, float* C, int M, int N, int i0, int j0, bool add) {
    int lane = threadIdx.x % 32;
    int top = i0 + lane / 4, left = j0 + lane % 4 * 2;
#pragma unroll
    for (int m = 0; m < WM / 16; ++m)
#pragma unroll
        for (int n = 0; n < WN / 8; ++n)
#pragma unroll
            for (int e = 0; e < 4; ++e) {
                int i = top + 16 * m + e / 2 * 8, j = 8 * n + e % 2;
                float* to = C + size_t(i) * N + left;
                if (i >= M || j >= N - left) continue;
                if (add) {
                    // Nothing contests it. It saves waiting for the old value.
                    atomicAdd(to + j, acc[m][n][e]);
                } else {
                    to[j] = acc[m][n][e];
                }
            }
}

extern "C" __global__ void __launch_bounds__(THREADS, 2)
sgemm_mma(const float* __restrict__ A, const float* __restrict__ B, float* C,
          int M, int N, int K) {
    __shared__ Parts<BM, BK> As;
    __shared__ Parts<BK, BN> Bs;
    int i0 = blockIdx.y * BM, j0 = blockIdx.x * BN, warp = threadIdx.x / 32;
    int wi = warp / (BN / WN) * WM, wj = warp % (BN / WN) * WN;

    for (int first = 0; first < K; first += LONGEST_RUN) {
        Sums acc = {};
        for (int k0 = first; k0 < min(K, first + LONGEST_RUN); k0 += BK) {
            load_and_split(As, A + size_t(i0) * K + k0, K, M - i0, K - k0);
            load_and_split(Bs, B + size_t(k0) * N + j0, N, K - k0, N - j0);
            __syncthreads();
            multiply(acc, As, Bs, wi, wj);
            __syncthreads();
        }
        write_sums(acc, C, M, N, i0 + wi, j0 + wj, first > 0);
    }
}
