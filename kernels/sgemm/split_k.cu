// Split-K: when there are too few tiles to keep every SM busy, let several
// blocks share one tile.
//
// Each takes a slice of K, `depth` deep, and writes its partial sums to
// scratch memory. A second kernel adds the slices in a fixed order, so the
// result is the same on every run, as it would not be with atomics. A large
// product runs short of tiles only in its last wave, so the first `whole`
// tiles are not split.
//
// Shapes: any.
// Launch: as for warp tiles, with whole + split * ceil(K / depth) blocks,
// where `split` counts the other tiles. Then sum_slices.

#define PARTS_ONLY
#include "warp_tiles.cu"
#include "slices.cuh"

extern "C" __global__ void __launch_bounds__(THREADS)
sgemm_split_k(const float* A, const float* B, float* C, float* partial,
              int M, int N, int K, int whole, int split, int depth) {
    Piece p = find_piece(blockIdx.x, C, partial, M, N, K, whole, split, depth);
    float acc[TM][TN] = {};
    accumulate(acc, A + size_t(p.i0) * K + p.k0, B + size_t(p.k0) * N + p.j0,
               M - p.i0, N - p.j0, p.depth, N, K);
    write_tile(acc, p.out, M - p.i0, p.cols, p.stride);
}
