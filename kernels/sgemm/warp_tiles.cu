// Warp tiles with a cp.async pipeline: keep every level of memory a step ahead
// of the arithmetic.
//
// Between the block's tile and the thread's comes a WM x WN tile for each
// warp. It is nearly square, so a warp reads few distinct values from shared
// memory. Tiles of A and B go straight from global memory into a ring of
// STAGES buffers, and fragments are loaded one k before they are used.
//
// Shapes: any.
// Launch: THREADS threads, STAGES * sizeof(Stage) bytes of shared memory, and
// a 1D grid of ceil(M / BM) * ceil(N / BN) blocks.

#include "fragments.cuh"
#include "async_copy.cuh"

#ifndef BM  // a launcher may give all of these with -D
#define BM 128
#define BN 256
#define BK 16
#define WM 64
#define WN 64
#define TM 16
#define TN 8
#define STAGES 3
// Floats in each access to B and C: 4 if N is a multiple of 4, else 1.
#define VEC 1
#endif
constexpr int THREADS = 32 * (BM / WM) * (BN / WN);
// How a warp's lanes are laid over its tile.
constexpr int DOWN = WM / TM, ACROSS = WN / TN;
constexpr int PAD = 4;
static_assert(BM % WM == 0 && BN % WN == 0,
              "warp tiles fill the block's tile");
static_assert(DOWN * ACROSS == 32 && DOWN % 2 == 0,
              "thread tiles fill the warp's tile");
static_assert(TM % 4 == 0 && TN % 4 == 0,
              "fragments are made of whole float4s");
static_assert(BK % 8 == 0 && BM % (THREADS / 8) == 0,
              "eight threads copy each row of A's tile");
static_assert(THREADS % BK == 0 && BN % (THREADS / BK * VEC) == 0,
              "THREADS / BK copy each row of B's");
static_assert(STAGES >= 2, "one stage is read while another is filled");

struct Stage {
    float As[BK][BM + PAD];  // transposed
    float Bs[BK][BN];
};
extern __shared__ __align__(16) Stage ring[];

// A thread's outputs are 4 x 4 squares, DOWN squares apart down the warp's
// tile and ACROSS apart across it. Lanes 0 to 3 form a 2 x 2 patch: shared
// memory serves a float4 faster when lanes ask for it in pairs.
__device__ __forceinline__ int first_row() {
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    return warp / (BN / WN) * WM + (lane / (2 * ACROSS) * 2 + lane % 2) * 4;
}
__device__ __forceinline__ int first_col() {
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    return warp % (BN / WN) * WN + lane / 2 % ACROSS * 4;
}

// add_outer_product, along one row and back along the next. Each multiply-add then
// shares an operand with the one before, which the SM keeps at hand rather
// than read again from the register file.
__device__ __forceinline__ void
add_snaking(float (&acc)[TM][TN], const float* a, const float* b) {
#pragma unroll
    for (int m = 0; m < TM; ++m) {
#pragma unroll
        for (int along = 0; along < TN; ++along) {
            int n = m % 2 ? TN - 1 - along : along;
            acc[m][n] += a[m] * b[n];
        }
    }
}

// acc += A times B, where A points at `rows` x `depth` floats and B at
// `depth` x `cols`. K and N are the lengths of their rows in memory.
__device__ __forceinline__ void
accumulate(float (&acc)[TM][TN], const float* A, const float* B,
           int rows, int cols, int depth, int N, int K) {
    // The first elements that this thread copies.
    int a_i = threadIdx.x / 8, a_k = threadIdx.x % 8;
    int b_k = threadIdx.x / (THREADS / BK),
        b_j = threadIdx.x % (THREADS / BK) * VEC;
    A += size_t(a_i) * K + a_k;
    B += size_t(b_k) * N + b_j;
    int uncopied = depth;

    // Each starts copying one of the next step's tiles. Past any edge, the end
    // of K included, they fill with zeros.
    auto fill_a = [&](Stage& stage) {
#pragma unroll
        for (int i = 0; i < BM; i += THREADS / 8) {
#pragma unroll
            for (int k = 0; k < BK; k += 8) {
                bool inside = a_i + i < rows && a_k + k < uncopied;
                // A narrow tile goes through A quickly, so it reads ahead.
                copy_async<1, BN <= 32>(&stage.As[a_k + k][a_i + i],
                                        A + size_t(i) * K + k, inside);
            }
        }
    };
    auto fill_b = [&](Stage& stage) {
        int width = b_k < uncopied ? cols - b_j : 0;
#pragma unroll
        for (int j = 0; j < BN; j += THREADS / BK * VEC) {
            copy_async<VEC>(&stage.Bs[b_k][b_j + j], B + j, j < width);
        }
    };
    auto finish_fill = [&] {
        commit_copies();
        A += BK;
        B += size_t(BK) * N;
        uncopied -= BK;
    };

    int row = first_row(), col = first_col();
    float a[2][TM], b[2][TN];  // the fragments for even and odd k
    auto load_fragments = [&](const Stage& stage, int k) {
#pragma unroll
        for (int m = 0; m < TM; m += 4)
            load4(&a[k % 2][m], &stage.As[k][row + m * DOWN]);
#pragma unroll
        for (int n = 0; n < TN; n += 4)
            load4(&b[k % 2][n], &stage.Bs[k][col + n * ACROSS]);
    };

#pragma unroll
    for (int s = 0; s < STAGES - 1; ++s) {
        fill_a(ring[s]);
        fill_b(ring[s]);
        finish_fill();
    }
    // Wait for all but the newest STAGES - 2 groups.
    wait_for_copies<STAGES - 2>();  // so stage 0 has landed
    __syncthreads();
    load_fragments(ring[0], 0);

    Stage *reading = ring, *spare = ring + STAGES - 1;
#pragma unroll 1
    for (int k0 = 0; k0 < depth; k0 += BK) {
#pragma unroll
        for (int k = 0; k < BK; ++k) {
            if (k == BK - 1) {
                // The next fragments are in the next stage, and this one
                // becomes the spare.
                wait_for_copies<STAGES - 2>();
                __syncthreads();
                spare = reading;
                reading = reading == ring + STAGES - 1 ? ring : reading + 1;
            }
            load_fragments(*reading, (k + 1) % BK);
            // The copies are spread out among the multiply-adds.
            if (k == BK / 3) fill_b(*spare);
            if (k == BK * 3 / 4 - 1) {
                fill_a(*spare);
                finish_fill();
            }
            add_snaking(acc, a[k % 2], b[k % 2]);
        }
    }
    wait_for_copies<0>();  // only zeros are still on their way
}

#if VEC == 4
// Writes four floats, unless the row has no `room` left.
__device__ __forceinline__ void
store_clipped(float* to, const float* four, int room) {
    if (room > 0) store_sums(to, four);
}

// Writes this thread's outputs into the `rows` x `cols` floats at `out`, whose
// rows are `stride` apart.
__device__ __forceinline__ void
write_tile(float (&acc)[TM][TN], float* out, int rows, int cols, int stride) {
#pragma unroll
    for (int m = 0; m < TM; ++m) {
        int i = first_row() + m / 4 * 4 * DOWN + m % 4;
#pragma unroll
        for (int n = 0; n < TN; n += 4) {
            int j = first_col() + n * ACROSS;
            if (i < rows)
                store_clipped(out + size_t(i) * stride + j,
                              &acc[m][n], cols - j);
        }
    }
}
#else
// The same, where rows are not aligned. Stored one by one, a thread's four
// floats would write each sector four times. So a warp lays its squares side by
// side in shared memory, and its lanes then go along the rows of that patch.
__device__ __forceinline__ void
write_tile(float (&acc)[TM][TN], float* out, int rows, int cols, int stride) {
    constexpr int HIGH = 4 * DOWN, WIDE = 4 * ACROSS;
    using Patch = float[HIGH][WIDE];
    static_assert(THREADS / 32 * sizeof(Patch) <= STAGES * sizeof(Stage),
                  "the ring has room for a patch per warp");
    __syncthreads();  // nobody reads the ring any more
    Patch& patch = ((Patch*)ring)[threadIdx.x / 32];
    int row = first_row() % WM, col = first_col() % WN;
#pragma unroll
    for (int m = 0; m < TM; m += 4) {
#pragma unroll
        for (int n = 0; n < TN; n += 4) {
            for (int r = 0; r < 4; ++r)
                store_sums(&patch[row + r][col], &acc[m + r][n]);
            __syncwarp();
            int top = first_row() - row + m * DOWN;
            int left = first_col() - col + n * ACROSS;
#pragma unroll 4
            for (int e = threadIdx.x % 32; e < HIGH * WIDE; e += 32) {
                int i = top + e / WIDE, j = left + e % WIDE;
                if (i < rows && j < cols)
                    out[size_t(i) * stride + j] = patch[e / WIDE][e % WIDE];
            }
            __syncwarp();
        }
    }
}
#endif

#ifndef PARTS_ONLY  // the next rung includes this file for the parts above
extern "C" __global__ void __launch_bounds__(THREADS)
sgemm_warp_tiles(const float* A, const float* B, float* C,
                 int M, int N, int K) {
    int tiles_across = (N + BN - 1) / BN;
    int i0 = blockIdx.x / tiles_across * BM,
        j0 = blockIdx.x % tiles_across * BN;
    float acc[TM][TN] = {};
    accumulate(acc, A + size_t(i0) * K, B + j0, M - i0, N - j0, K, N, K);
    write_tile(acc, C + size_t(i0) * N + j0, M - i0, N - j0, N);
}
#endif
