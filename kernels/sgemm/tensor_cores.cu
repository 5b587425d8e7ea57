// Tensor cores with split operands: three BF16 products stand in for one FP32
// product.
//
// BF16 keeps 8 significant bits, far too few. So write x = hi + lo, where hi
// is x rounded to BF16 and lo is what that left over, rounded too. Then a * b
// is nearly hi hi + hi lo + lo hi, summed in FP32. split_operands writes
// the parts in the very order in which the tensor cores read them, padded with
// zeros, so the main kernel copies plain runs of bytes and has no edges until
// it writes C.
//
// Shapes: any. Needs sm_90a (H100, H200). Values must be finite, and stay
// finite when rounded to BF16.
// Launch: split_operands with SPLIT_THREADS threads and a block for each
// Operand. Then sgemm_tensor_cores with THREADS threads, STAGES * sizeof(Stage)
// bytes and at most one block per SM. Then sum_slices, if any tile is split.

#include "hopper.cuh"

#ifndef BM  // a launcher may give all of these with -D
#define BM 128
#define BN 256
#define STAGES 4
#define VEC 1  // 4 if N is a multiple of 4
#endif
#include "slices.cuh"

constexpr int BK = 32;
// Rows of C for each warpgroup: four warps that multiply together.
constexpr int WM = 64;
constexpr int CONSUMERS = BM / WM * 128;  // threads that multiply
// And one more warp, which only asks for copies.
constexpr int THREADS = CONSUMERS + 32;
constexpr int SUMS = WM * BN / 128;  // per thread
constexpr int SPLIT_THREADS = 256;
// Tensor cores round their sums towards zero, an error that grows with K. So
// after this many steps the sums are added to C in ordinary FP32, and start
// again from 0.
constexpr int LONGEST_RUN = 2048 / BK;
static_assert(BM % WM == 0 && BK % 16 == 0, "one wgmma is 64 x BN x 16");

// One step's worth of ROWS rows of A, or columns of B. A uint4 holds the BF16
// parts of 8 consecutive k.
template <int ROWS>
struct Operand {
    uint4 hi[BK / 8][ROWS], lo[BK / 8][ROWS];
};
struct Stage {
    Operand<BM> a;
    Operand<BN> b;
};

// A block fills one Operand. Element (row, k) of the source is at
// row * row_stride + k * k_stride.
template <int ROWS>
__device__ void
split(const float* source, Operand<ROWS>* parts, int block,
      int rows, int K, size_t row_stride, size_t k_stride) {
    int steps = (K + BK - 1) / BK;
    int row0 = block / steps * ROWS, k0 = block % steps * BK;
#pragma unroll
    for (int first = 0; first < ROWS * BK / 8; first += SPLIT_THREADS) {
        // Neighbouring lanes follow the direction that is contiguous.
        int item = first + threadIdx.x;
        int row = k_stride == 1 ? item / (BK / 8) : item % ROWS;
        int eighth = k_stride == 1 ? item % (BK / 8) : item / ROWS;
        float x[8];
        for (int e = 0; e < 8; ++e) {
            int k = k0 + 8 * eighth + e;
            x[e] = (row0 + row < rows && k < K)
                       ? source[(row0 + row) * row_stride + k * k_stride]
                       : 0.0f;
        }
        unsigned hi[4], lo[4];
        for (int p = 0; p < 4; ++p) {
            // A BF16 value is the top half of a float.
            hi[p] = round_to_bf16(x[2 * p], x[2 * p + 1]);
            lo[p] = round_to_bf16(
                x[2 * p] - __uint_as_float(hi[p] << 16),
                x[2 * p + 1] - __uint_as_float(hi[p] & 0xFFFF0000));
        }
        parts[block].hi[eighth][row] =
            make_uint4(hi[0], hi[1], hi[2], hi[3]);
        parts[block].lo[eighth][row] =
            make_uint4(lo[0], lo[1], lo[2], lo[3]);
    }
}

// The first `a_blocks` blocks split A, and the others split B.
extern "C" __global__ void
split_operands(const float* __restrict__ A, const float* __restrict__ B,
               uint4* __restrict__ a_parts, uint4* __restrict__ b_parts,
               int M, int N, int K, int a_blocks) {
    if (blockIdx.x < a_blocks) {
        split(A, (Operand<BM>*)a_parts, blockIdx.x, M, K, K, 1);
    } else {
        split(B, (Operand<BN>*)b_parts, blockIdx.x - a_blocks, N, K, 1, N);
    }
}

template <int ROWS>
__device__ __forceinline__ unsigned long long
operand(const uint4 (&part)[BK / 8][ROWS], int k, int row) {
    return describe(&part[k / 8][row], ROWS * sizeof(uint4),
                    8 * sizeof(uint4));
}

// The stages, and two barriers for each. Steps are counted from the start of
// the kernel, through all of the block's pieces.
extern __shared__ __align__(128) Stage ring[];
__shared__ Barrier full[STAGES], empty[STAGES];

// Asks for `count` steps' operands, as stages come free.
__device__ __forceinline__ void
produce(const Operand<BM>* a, const Operand<BN>* b, unsigned first, int count) {
    for (unsigned step = first; step < first + count; ++step) {
        int s = step % STAGES;
        if (step >= STAGES) empty[s].wait(step / STAGES - 1);
        full[s].arrive_and_expect(sizeof(Stage));
        copy_bulk(&ring[s].a, a++, sizeof(*a), full[s]);
        copy_bulk(&ring[s].b, b++, sizeof(*b), full[s]);
    }
}

// acc += the products of `count` steps.
__device__ __forceinline__ void
consume(float (&acc)[SUMS], unsigned first, int count) {
    int row = threadIdx.x / 128 * WM;
    pin(acc);
    for (unsigned step = first; step < first + count; ++step) {
        const Stage& stage = ring[step % STAGES];
        full[step % STAGES].wait(step / STAGES);
        begin_wgmmas();
#pragma unroll
        for (int k = 0; k < BK; k += 16) {
            wgmma(acc, operand(stage.a.lo, k, row), operand(stage.b.hi, k, 0));
            wgmma(acc, operand(stage.a.hi, k, row), operand(stage.b.lo, k, 0));
            wgmma(acc, operand(stage.a.hi, k, row), operand(stage.b.hi, k, 0));
        }
        commit_wgmmas();
        // The step before this one is done, so its stage can be refilled.
        wait_for_wgmmas<1>();
        if (step > first) empty[(step - 1) % STAGES].arrive();
    }
    wait_for_wgmmas<0>();
    empty[(first + count - 1) % STAGES].arrive();
    pin(acc);
}

// Stores a value, or adds it to what this thread stored before. Nothing
// contests the atomic: it only saves waiting for the old value.
template <bool ADD, typename T>
__device__ __forceinline__ void put(T* to, T value) {
    if (ADD) {
        atomicAdd(to, value);
    } else {
        *to = value;
    }
}

// A warp holds 16 rows. Of each 8 columns, a lane holds two neighbours, in two
// rows that are 8 apart.
template <bool ADD>
__device__ __forceinline__ void
write_sums(const float (&acc)[SUMS], const Piece& p, int rows) {
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    int row = lane / 4, left = lane % 4 * 2;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
        int top = 16 * warp + 8 * half;
        auto pair_at = [&](int j) {
            return make_float2(acc[j / 2 + 2 * half], acc[j / 2 + 2 * half + 1]);
        };
#if VEC == 4
        int room = top + row < rows ? p.cols - left : 0;
        float* to = p.out + size_t(top + row) * p.stride + left;
#pragma unroll
        for (int j = 0; j < BN; j += 8)
            if (j < room) put<ADD>((float2*)(to + j), pair_at(j));
#else
        // Pairs are not aligned. They go through shared memory, so that the
        // lanes can write 32 neighbours at a time.
        __shared__ __align__(8) float patch[CONSUMERS / 32][8][32 + 8];
#pragma unroll
        for (int first = 0; first < BN; first += 32) {
#pragma unroll
            for (int j = 0; j < 32; j += 8)
                *(float2*)&patch[warp][row][j + left] = pair_at(first + j);
            __syncwarp();
            float* to = p.out + size_t(top) * p.stride + first + lane;
            int height = first + lane < p.cols ? rows - top : 0;
#pragma unroll 4
            for (int i = 0; i < 8; ++i, to += p.stride)
                if (i < height) put<ADD>(to, patch[warp][i][lane]);
            __syncwarp();
        }
#endif
    }
}

// A block takes one piece after another, so the copies for the next can start
// while the last one's sums are still being written.
extern "C" __global__ void __launch_bounds__(THREADS, 1)
sgemm_tensor_cores(const uint4* a_parts, const uint4* b_parts, float* C,
                   float* partial, int M, int N, int K,
                   int whole, int split, int depth, int pieces) {
    if (threadIdx.x < STAGES) {
        full[threadIdx.x].init(1);
        empty[threadIdx.x].init(CONSUMERS);
    }
    __syncthreads();

    size_t steps = (K + BK - 1) / BK;
    unsigned done = 0;
    for (int number = blockIdx.x; number < pieces; number += gridDim.x) {
        Piece p = find_piece(number, C, partial, M, N, K, whole, split, depth);
        int count = (p.depth + BK - 1) / BK;
        if (threadIdx.x < CONSUMERS) {
            for (int run = 0; run < count; run += LONGEST_RUN) {
                float acc[SUMS] = {};
                consume(acc, done + run, min(LONGEST_RUN, count - run));
                if (run == 0) {
                    write_sums<false>(acc, p, M - p.i0);
                } else {
                    write_sums<true>(acc, p, M - p.i0);
                }
            }
        } else if (threadIdx.x == CONSUMERS) {
            produce((const Operand<BM>*)a_parts + p.i0 / BM * steps + p.k0 / BK,
                    (const Operand<BN>*)b_parts + p.j0 / BN * steps + p.k0 / BK,
                    done, count);
        }
        done += count;
    }
}
