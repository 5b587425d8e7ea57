// The Hopper (sm_90a) instructions that the tensor-core rung needs, each
// wrapped in a function.

__device__ __forceinline__ unsigned shared_address(const void* pointer) {
    return unsigned(__cvta_generic_to_shared(pointer));
}

// An mbarrier lives in shared memory. A phase of it ends when the set number
// of threads has arrived and every byte that was announced has landed. Then
// the next phase begins.
struct Barrier {
    unsigned long long state;

    __device__ void init(int arrivals) {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;"
                     ::"r"(shared_address(this)), "r"(arrivals));
        // Let the copy engine see it.
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    }
    __device__ void arrive() {
        asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];"
                     ::"r"(shared_address(this)) : "memory");
    }
    __device__ void arrive_and_expect(int bytes) {
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                     ::"r"(shared_address(this)), "r"(bytes) : "memory");
    }
    // Waits for the end of a phase, counted from 0. The hardware tells only
    // odd from even.
    __device__ void wait(int phase) {
        for (int done = 0; !done;) {
            asm volatile(
                "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;"
                "  selp.s32 %0, 1, 0, p; }"
                : "=r"(done)
                : "r"(shared_address(this)), "r"(phase % 2)
                : "memory");
        }
    }
};

// One thread asks the copy engine (TMA) for a run of bytes. They are counted
// off at `landed`.
__device__ __forceinline__ void
copy_bulk(void* shared, const void* global, int bytes, Barrier& landed) {
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
        ::"r"(shared_address(shared)), "l"(global), "r"(bytes),
          "r"(shared_address(&landed))
        : "memory");
}

// Tells wgmma where an operand lies. It is read in cores of 8 rows x 16 bytes,
// each one contiguous; the two strides are the bytes from a core to the next
// along K, and to the core of the next 8 rows.
__device__ __forceinline__ unsigned long long
describe(const void* shared, int k_stride, int row_stride) {
    unsigned long long start = (shared_address(shared) & 0x3FFFF) / 16;
    return start | (unsigned long long)(k_stride / 16) << 16 |
           (unsigned long long)(row_stride / 16) << 32;
}

// An asm statement must name each register. These spell out 32, 64 and 128.
#define FIRST_32 \
    "%0, %1, %2, %3, %4, %5, %6, %7, " \
    "%8, %9, %10, %11, %12, %13, %14, %15, " \
    "%16, %17, %18, %19, %20, %21, %22, %23, " \
    "%24, %25, %26, %27, %28, %29, %30, %31"
#define FIRST_64 \
    FIRST_32 ", " \
    "%32, %33, %34, %35, %36, %37, %38, %39, " \
    "%40, %41, %42, %43, %44, %45, %46, %47, " \
    "%48, %49, %50, %51, %52, %53, %54, %55, " \
    "%56, %57, %58, %59, %60, %61, %62, %63"
#define FIRST_128 \
    FIRST_64 ", " \
    "%64, %65, %66, %67, %68, %69, %70, %71, " \
    "%72, %73, %74, %75, %76, %77, %78, %79, " \
    "%80, %81, %82, %83, %84, %85, %86, %87, " \
    "%88, %89, %90, %91, %92, %93, %94, %95, " \
    "%96, %97, %98, %99, %100, %101, %102, %103, " \
    "%104, %105, %106, %107, %108, %109, %110, %111, " \
    "%112, %113, %114, %115, %116, %117, %118, %119, " \
    "%120, %121, %122, %123, %124, %125, %126, %127"
#define SUMS_8(d, i)                                            \
    "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3]), \
    "+f"(d[i + 4]), "+f"(d[i + 5]), "+f"(d[i + 6]), "+f"(d[i + 7])
#define SUMS_32(d, i) \
    SUMS_8(d, i), SUMS_8(d, i + 8), SUMS_8(d, i + 16), SUMS_8(d, i + 24)
#define SUMS_64(d, i) SUMS_32(d, i), SUMS_32(d, i + 32)
#define SUMS_128(d, i) SUMS_64(d, i), SUMS_64(d, i + 64)

// Four warps together start acc (64 x WIDTH, FP32) += a (64 x 16, BF16) times b
// (16 x WIDTH, BF16). The last five numbers say: add to acc, negate neither
// operand, and transpose neither.
#define DEFINE_WGMMA(WIDTH, SUMS, A_AND_B)                                  \
    __device__ __forceinline__ void                                         \
    wgmma(float (&acc)[SUMS], unsigned long long a, unsigned long long b) { \
        asm volatile("wgmma.mma_async.sync.aligned.m64n" #WIDTH             \
                     "k16.f32.bf16.bf16 {" FIRST_##SUMS "}, " A_AND_B       \
                     ", 1, 1, 1, 0, 0;"                                     \
                     : SUMS_##SUMS(acc, 0) : "l"(a), "l"(b));               \
    }
DEFINE_WGMMA(64, 32, "%32, %33")
DEFINE_WGMMA(128, 64, "%64, %65")
DEFINE_WGMMA(256, 128, "%128, %129")

__device__ __forceinline__ void begin_wgmmas() {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}
__device__ __forceinline__ void commit_wgmmas() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Waits until at most PENDING committed groups are unfinished.
template <int PENDING>
__device__ __forceinline__ void wait_for_wgmmas() {
    asm volatile("wgmma.wait_group.sync.aligned %0;"
                 ::"n"(PENDING) : "memory");
}

// Emits nothing, but stops the compiler from moving a use of acc to before
// this point.
template <int SUMS>
__device__ __forceinline__ void pin(float (&acc)[SUMS]) {
#pragma unroll
    for (int e = 0; e < SUMS; ++e) asm volatile("" : "+f"(acc[e])::"memory");
}

// Two floats, rounded to the nearest BF16 values, in one word: `first` in its
// low half.
__device__ __forceinline__ unsigned round_to_bf16(float first, float second) {
    unsigned pair;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;"
        : "=r"(pair)
        : "f"(second), "f"(first));
    return pair;
}
