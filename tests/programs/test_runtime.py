"""Right programs give the right output, and no mistake is found in them."""

import numpy as np
import pytest

from cs61cuda.errors import UnsupportedError

PROGRAMS = {
    "managed pointers in managed memory, and a managed variable": (
        """
        struct Node { int key; Node* next; };
        __managed__ int total = 100;
        __global__ void walk(Node* list, Node** last) {
            for (; list; list = list->next) { total += list->key; *last = list; }
        }
        int main() {
            Node *list = nullptr, **last;
            for (int key = 1; key <= 12; key++) {
                Node* node;
                cudaMallocManaged(&node, sizeof *node);
                *node = {key, list};
                list = node;
            }
            cudaMallocManaged(&last, sizeof *last);
            total += 1000;
            walk<<<1, 1>>>(list, last);
            cudaDeviceSynchronize();
            printf("%d %d", total, (*last)->key);
            while (Node* node = list) { list = list->next; cudaFree(node); }
            cudaFree(last);
        }""",
        "1178 1",
    ),
    "pitched copies": (
        """
        __global__ void bump(char* base, size_t pitch)
        { ((short*)(base + threadIdx.y * pitch))[threadIdx.x]++; }
        int main() {
            short h[2][3] = {{1, 2, 3}, {4, 5, 6}}, *d;
            size_t pitch;
            cudaMallocPitch(&d, &pitch, sizeof h[0], 2);
            cudaMemcpy2D(d, pitch, h, sizeof h[0], sizeof h[0], 2, cudaMemcpyHostToDevice);
            cudaMemset2D(d, pitch, 0, sizeof(short), 2);
            bump<<<1, dim3(3, 2)>>>((char*)d, pitch);
            cudaMemcpy2D(h, sizeof h[0], d, pitch, sizeof h[0], 2, cudaMemcpyDeviceToHost);
            printf("%zu %d %d %d", pitch, h[0][2], h[1][0], h[1][1]);
            cudaFree(d);
        }""",
        "512 4 1 6",
    ),
    "streams ordered by an event, and by the default stream": (
        """
        __global__ void add(int* x, int n) { *x += n; }
        int main() {
            int* x; cudaHostAlloc(&x, 4, cudaHostAllocMapped);
            cudaStream_t a, b; cudaStreamCreateWithFlags(&a, cudaStreamNonBlocking); cudaStreamCreate(&b);
            cudaEvent_t done; cudaEventCreateWithFlags(&done, cudaEventDisableTiming);
            add<<<1, 1, 0, a>>>(x, 1);
            cudaEventRecord(done, a); cudaStreamWaitEvent(b, done); cudaStreamSynchronize(b);
            printf("%d ", *x);
            add<<<1, 1, 0, b>>>(x, 10);
            cudaStreamSynchronize(0);
            printf("%d ", *x);
            add<<<1, 1>>>(x, 100);
            cudaLaunchHostFunc(b, [](void* x) { printf("%d", *(int*)x); }, x);
            cudaFreeHost(x);
        }""",
        "1 11 111",
    ),
    "kernels and symbols that are static, overloaded or in namespaces": (
        """
        static __constant__ int scale[2];
        namespace { __device__ long long sum; }
        namespace ns { template <class T, bool B> __global__ void k(T v) { sum += B * v; } }
        static __global__ void k(int64_t v) { sum += v * scale[1]; }
        __global__ void over(float v) { sum += 1000; }
        __global__ void over(bool v) { sum += 20000; }
        int main() {
            int three = 3; long long result; int64_t ten = 10; void* arguments[] = {&ten};
            cudaMemcpyToSymbol(scale, &three, 4, 4);
            ns::k<unsigned char, true><<<1, 1>>>(200);
            cudaLaunchKernel(k, 1, 1, arguments);
            over<<<1, 1>>>(true);
            cudaMemcpyFromSymbol(&result, sum, 8);
            printf("%lld", result);
        }""",
        "20230",
    ),
    "headers and intrinsics that only the device's compiler has": (
        """
        #include <cooperative_groups.h>
        #include <cooperative_groups/reduce.h>
        #include <cuda_bf16.h>
        #include <cuda_fp16.h>
        #include <stdexcept>
        namespace cg = cooperative_groups;
        struct Sum {
            int start;
            Sum(int start) : start{start} { if (start < 0) throw std::runtime_error("caught"); }
            __device__ float operator()(cg::thread_block_tile<32> warp, float v) const {
                return start + cg::reduce(warp, v, cg::plus<float>());
            }
        };
        __global__ void k(half a, __nv_bfloat16 b, float4 c, Sum sum) {
            float total = sum(cg::tiled_partition<32>(cg::this_thread_block()), (float)a + (float)b + c.w);
            if (!threadIdx.x) printf("%g ", total);
        }
        int main() {
            k<<<1, 32>>>(__float2half(0.5f), __float2bfloat16(1.5f), make_float4(0, 0, 0, max(1, 0)), Sum(4));
            cudaDeviceSynchronize();
            try { Sum(-1); } catch (const std::exception& error) { printf("%s", error.what()); }
        }""",
        "100 caught",
    ),
    "large shared memory, and questions about a kernel": (
        """
        __global__ void k() { extern __shared__ int s[]; s[20000] = 1; }
        int main() {
            int blocks, threads, sms;
            cudaFuncSetAttribute(k, cudaFuncAttributeMaxDynamicSharedMemorySize, 100000);
            k<<<1, 1, 100000>>>();
            cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, k, 256, 100000);
            cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0);
            printf("%d %d %d ", cudaGetLastError(), blocks, sms);
            cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, k);
            printf("%d %d", blocks, threads);
        }""",
        "0 2 132 264 1024",
    ),
    "host threads": (
        """
        #include <thread>
        __global__ void set(int* x, int v) { *x = v; }
        void work(int v, int* result) {
            int* x; cudaMalloc(&x, 4);
            for (int i = 0; i < 5; i++) set<<<1, 1>>>(x, v);
            cudaMemcpy(result, x, 4, cudaMemcpyDeviceToHost); cudaFree(x);
        }
        int main() {
            int a, b;
            std::thread first(work, 1, &a), second(work, 2, &b);
            first.join(); second.join();
            printf("%d %d", a, b);
        }""",
        "1 2",
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_right_program(name, run):
    text, expected = PROGRAMS[name]
    done = run(text)
    assert (run.told, done.status, done.output) == ([], 0, expected)


def test_cublas_sgemm_is_a_labelled_reference_in_column_major_order(run):
    done = run(
        """
        #include <cublas_v2.h>
        int main() {
            float *a, *b, *c, alpha = 2, beta = 3;
            cudaMallocManaged(&a, 64); cudaMallocManaged(&b, 64); cudaMallocManaged(&c, 64);
            for (int i = 0; i < 16; i++) a[i] = i, b[i] = i * i, c[i] = 1;
            cublasHandle_t handle; cublasCreate(&handle);
            printf("%d ", cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_T, 2, 3, 4,
                                      &alpha, a, 1, b, 3, &beta, c, 2));
            cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_T, 2, 3, 4, &alpha, a, 4, b, 3, &beta, c, 2);
            cudaDeviceSynchronize();
            for (int i = 0; i < 6; i++) printf("%g ", c[i]);
        }"""
    )
    a, b = np.arange(16).reshape(4, 4).T[:2], (np.arange(12) ** 2).reshape(4, 3)
    assert list(map(float, done.output.split())) == [7, *(2 * a @ b + 3).T.flat]
    assert "It is not cuBLAS" in run.told[0]
    assert done.mistakes[0].title == "Wrong leading dimension"


def test_a_lambda_as_a_kernels_argument_is_refused_by_name(run):
    with pytest.raises(UnsupportedError, match="cannot launch each with a lambda"):
        run(
            "template <class F> __global__ void each(F f) { f(); }\n"
            "int main() { each<<<1, 1>>>([] __device__ () {}); }"
        )


def test_a_program_may_use_the_tensor_cores(run):
    done = run(
        """#include <cstdio>
        #include <mma.h>
        using namespace nvcuda::wmma;
        __device__ void square(fragment<accumulator, 16, 16, 16, float>& c, const half* x) {
            fragment<matrix_a, 16, 16, 16, half, row_major> a; load_matrix_sync(a, x, 16);
            fragment<matrix_b, 16, 16, 16, half, row_major> b; load_matrix_sync(b, x, 16);
            fill_fragment(c, 0.0f); mma_sync(c, a, b, c);
        }
        __global__ void k(const half* x, float* y) {
            fragment<accumulator, 16, 16, 16, float> c; square(c, x);
            store_matrix_sync(y, c, 16, mem_row_major);
        }
        int main() {
            half* x; float* y; cudaMallocManaged(&x, 512); cudaMallocManaged(&y, 1024);
            for (int i = 0; i < 256; i++) x[i] = __float2half(i % 16);
            k<<<1, 32>>>(x, y); cudaDeviceSynchronize();
            printf("%g", y[3]);
        }"""
    )
    assert done.output == str(3 * sum(range(16)))


def test_a_file_knows_its_own_name(run_main):
    assert run_main('printf("%s", __FILE__);').output == "a.cu"
