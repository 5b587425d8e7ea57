// Sharing a product out in pieces, and adding up those that belong together.
//
// C is cut into tiles of BM x BN. The first `whole` tiles are one piece each.
// The other `split` tiles are cut along K into slices, `depth` deep, and each
// slice writes a tile of partial sums. The file that includes this one gives
// BM, BN and VEC.

// Tiles are numbered down a band of this many rows of tiles, then across it.
// Those that run together then share more of A and B in the L2 cache.
constexpr int BAND = 16;

// The row (y) and the column (x) of a tile's first element.
__device__ __forceinline__ int2 corner(int tile, int M, int N) {
    int down = (M + BM - 1) / BM, across = (N + BN - 1) / BN;
    int top = tile / across / BAND * BAND, in_band = tile - top * across;
    int height = min(BAND, down - top);
    return make_int2(in_band / height * BN, (top + in_band % height) * BM);
}

struct Piece {
    int i0, j0, k0, depth;
    // Where its sums go: rows are `stride` apart, and `cols` may be written.
    float* out;
    int stride, cols;
};

__device__ __forceinline__ Piece
find_piece(int number, float* C, float* partial,
           int M, int N, int K, int whole, int split, int depth) {
    int slot = number - whole;  // in `partial`
    int2 at = corner(slot < 0 ? number : whole + slot % split, M, N);
    if (slot < 0)
        return {at.y, at.x, 0, K, C + size_t(at.y) * N + at.x, N, N - at.x};
    int k0 = slot / split * depth;
    return {at.y, at.x, k0, min(depth, K - k0),
            partial + size_t(slot) * BM * BN, BN, BN};
}

constexpr int SUM_THREADS = 128;
static_assert(BN % VEC == 0, "a thread's elements lie in one row");

// Adds up the slices of the split tiles. Each x of a block takes VEC
// neighbouring elements. Where there are many slices, its y share them out.
// Launch: a block of (X, SUM_THREADS / X) threads, and a grid of
// (split, ceil(BM * BN / VEC / X)) blocks.
extern "C" __global__ void __launch_bounds__(SUM_THREADS)
sum_slices(const float* partial, float* C,
           int M, int N, int whole, int split, int slices) {
    struct __align__(4 * VEC) Floats { float x[VEC]; };
    __shared__ Floats shares[SUM_THREADS];
    int2 at = corner(whole + blockIdx.x, M, N);
    int element = VEC * (blockIdx.y * blockDim.x + threadIdx.x);
    int i = at.y + element / BN, j = at.x + element % BN;
    bool inside = element < BM * BN && i < M && j < N;

    Floats sum = {};
#pragma unroll 4
    for (int slice = threadIdx.y; inside && slice < slices;
         slice += blockDim.y) {
        size_t slot = size_t(slice) * split + blockIdx.x;
        Floats part = *(const Floats*)(partial + slot * BM * BN + element);
        for (int e = 0; e < VEC; ++e) sum.x[e] += part.x[e];
    }
    shares[threadIdx.y * blockDim.x + threadIdx.x] = sum;
    __syncthreads();
    if (!inside || threadIdx.y > 0) return;
    for (int y = 1; y < blockDim.y; ++y) {
        Floats share = shares[y * blockDim.x + threadIdx.x];
        for (int e = 0; e < VEC; ++e) sum.x[e] += share.x[e];
    }
    *(Floats*)(C + size_t(i) * N + j) = sum;
}
