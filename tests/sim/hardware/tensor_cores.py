"""Each form of `mma`, on values of many sizes, so that its layout and its rounding both show in the bits."""

import numpy as np

from cs61cuda import cuda

from .probes import digest

HEAD = "#include <mma.h>\nusing namespace nvcuda::wmma; using bf16 = __nv_bfloat16;\n"


def kernel_of(source):
    return cuda.SourceModule(HEAD + source).get_function("k")


#: For each element of A and B in turn, where the PTX manual says it is, with g = lane / 4 and t = lane % 4.
MMA_FORMS = {
    "m16n8k16 bf16": ("g + e / 2 % 2 * 8", "2 * t + e % 2 + e / 4 * 8", "2 * t + e % 2 + e / 2 * 8", 4, 2),
    "m16n8k16 f16": ("g + e / 2 % 2 * 8", "2 * t + e % 2 + e / 4 * 8", "2 * t + e % 2 + e / 2 * 8", 4, 2),
    "m16n8k8 f16": ("g + e / 2 * 8", "2 * t + e % 2", "2 * t + e", 2, 1),
    "m16n8k8 tf32": ("g + e % 2 * 8", "t + e / 2 * 4", "t + e * 4", 4, 2),
    "m16n8k4 tf32": ("g + e * 8", "t", "t", 2, 1),
}


def mma_kernel(form):
    a_row, a_k, b_k, in_a, in_b = MMA_FORMS[form]
    shape, kind = form.split()
    stored, each = {"f16": ("half", 2), "bf16": ("bf16", 2), "tf32": ("float", 1)}[kind]
    names = (
        ", ".join(f"%{4 + at}" for at in range(in_a)),
        ", ".join(f"%{4 + in_a + at}" for at in range(in_b)),
    )
    inputs = [
        f'"r"(((unsigned*){name})[{at}])' for name, count in (("a", in_a), ("b", in_b)) for at in range(count)
    ]
    return kernel_of(f"""__global__ void k(const float* A, const float* B, float* C) {{
        int g = threadIdx.x / 4, t = threadIdx.x % 4;
        __align__(4) {stored} a[8], b[4];
        float c[4];
        for (int e = 0; e < {in_a * each}; ++e) a[e] = A[({a_row}) * 16 + {a_k}];
        for (int e = 0; e < {in_b * each}; ++e) b[e] = B[({b_k}) * 8 + g];
        for (int e = 0; e < 4; ++e) c[e] = C[(g + e / 2 * 8) * 8 + 2 * t + e % 2];
        asm("mma.sync.aligned.{shape}.row.col.f32.{kind}.{kind}.f32 {{%0, %1, %2, %3}}, {{{names[0]}}}, "
            "{{{names[1]}}}, {{%0, %1, %2, %3}};"
            : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3]) : {", ".join(inputs)});
        for (int e = 0; e < 4; ++e) C[(g + e / 2 * 8) * 8 + 2 * t + e % 2] = c[e];
    }}""")


def sums_digest(form):
    """Of 16 products, on the back end in use."""
    rng, kernel, sums = np.random.default_rng(0), mma_kernel(form), []
    for _ in range(16):
        a, b, c = (
            np.float32(rng.normal(size=(16, n)) * 2.0 ** rng.integers(-6, 6, (16, n))) for n in (16, 8, 8)
        )
        kernel(cuda.In(a), cuda.In(b), cuda.InOut(c), block=(32, 1, 1))
        sums.append(c)
    return digest(np.array(sums).data)[:16]
