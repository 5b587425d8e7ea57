// cp.async: a copy from global to shared memory that passes through no
// register and does not stall the warp. It needs sm_80. Older cards get a
// plain load and store, which is finished by the time anyone waits for it.

// Starts copying FLOATS floats (1 or 4). If `inside` is false, nothing is read
// and zeros are written. With AHEAD, a copy of one float also brings the 256
// bytes around it into the L2 cache.
template <int FLOATS, bool AHEAD = false>
__device__ __forceinline__ void
copy_async(float* shared, const float* global, bool inside) {
    static_assert(FLOATS == 1 || FLOATS == 4, "one float or one float4");
#if __CUDA_ARCH__ >= 800
    unsigned to = unsigned(__cvta_generic_to_shared(shared));
    if (FLOATS == 4) {  // .cg goes round the L1 cache; only 16-byte copies may
        asm volatile("{ .reg .pred skip; setp.eq.s32 skip, %2, 0;"
                     "  cp.async.cg.shared.global [%0], [%1], 16, skip; }"
                     ::"r"(to), "l"(global), "r"(int(inside)) : "memory");
    } else if (AHEAD) {
        asm volatile("{ .reg .pred skip; setp.eq.s32 skip, %2, 0;"
                     "  cp.async.ca.shared.global.L2::256B [%0], [%1], 4, skip; }"
                     ::"r"(to), "l"(global), "r"(int(inside)) : "memory");
    } else {
        asm volatile("{ .reg .pred skip; setp.eq.s32 skip, %2, 0;"
                     "  cp.async.ca.shared.global [%0], [%1], 4, skip; }"
                     ::"r"(to), "l"(global), "r"(int(inside)) : "memory");
    }
#else
    float values[4] = {};
    if (FLOATS == 4) {
        if (inside) load4(values, global);
        store4(shared, values);
    } else {
        *shared = inside ? *global : 0.0f;
    }
#endif
}

// Closes a group: all the copies that this thread has started since the last
// group.
__device__ __forceinline__ void commit_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

// Waits until at most PENDING of this thread's groups are unfinished. Other
// threads' copies need a barrier too.
template <int PENDING>
__device__ __forceinline__ void wait_for_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
#endif
}
