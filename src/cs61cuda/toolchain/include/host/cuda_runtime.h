// The part of CUDA's runtime API that the simulator has. Each call goes to the function of its name in Python.
#pragma once
#include "cuda_language.h"

// Headers such as cuda-samples' helper_cuda.h look for these.
#define __CUDA_RUNTIME_H__
#define __DRIVER_TYPES_H__
#define CUDART_VERSION 13000
#define CUDA_VERSION 13000
#define CUDART_CB

#include <cs61cuda_tables.h>  // cudaError, cudaDeviceAttr and cudaDeviceProp, as programs/tables.py writes them

// A browser's size_t has 32 bits. A size keeps all 64 on its way to a call, so that one too large still fails.
#ifdef __wasm__
typedef uint64_t _Bytes;
#else
typedef size_t _Bytes;
#endif

typedef cudaError cudaError_t;
typedef struct CUstream_st* cudaStream_t;
typedef struct CUevent_st* cudaEvent_t;
typedef void (*cudaHostFn_t)(void*);
typedef void (*cudaStreamCallback_t)(cudaStream_t, cudaError_t, void*);
#define cudaStreamLegacy ((cudaStream_t)1)
#define cudaStreamPerThread ((cudaStream_t)2)

enum cudaMemcpyKind {
    cudaMemcpyHostToHost, cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice, cudaMemcpyDefault
};
enum cudaComputeMode { cudaComputeModeDefault, cudaComputeModeExclusive, cudaComputeModeProhibited };
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize = 8, cudaFuncAttributePreferredSharedMemoryCarveout };
enum cudaFuncCache { cudaFuncCachePreferNone, cudaFuncCachePreferShared, cudaFuncCachePreferL1, cudaFuncCachePreferEqual };
enum cudaLimit { cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize };
enum cudaMemLocationType { cudaMemLocationTypeInvalid, cudaMemLocationTypeDevice, cudaMemLocationTypeHost };
enum cudaMemoryAdvise {
    cudaMemAdviseSetReadMostly = 1, cudaMemAdviseUnsetReadMostly, cudaMemAdviseSetPreferredLocation,
    cudaMemAdviseUnsetPreferredLocation, cudaMemAdviseSetAccessedBy, cudaMemAdviseUnsetAccessedBy
};
constexpr int cudaCpuDeviceId = -1, cudaSharedmemCarveoutMaxShared = 100;
constexpr unsigned cudaStreamDefault = 0, cudaStreamNonBlocking = 1;
constexpr unsigned cudaEventDefault = 0, cudaEventBlockingSync = 1, cudaEventDisableTiming = 2;
constexpr unsigned cudaHostAllocDefault = 0, cudaHostAllocPortable = 1, cudaHostAllocMapped = 2, cudaHostAllocWriteCombined = 4;
constexpr unsigned cudaHostRegisterDefault = 0, cudaHostRegisterPortable = 1, cudaHostRegisterMapped = 2;
constexpr unsigned cudaMemAttachGlobal = 1, cudaMemAttachHost = 2, cudaMemAttachSingle = 4;
constexpr unsigned cudaDeviceScheduleAuto = 0, cudaDeviceScheduleSpin = 1, cudaDeviceScheduleYield = 2;
constexpr unsigned cudaDeviceScheduleBlockingSync = 4, cudaDeviceBlockingSync = 4, cudaDeviceMapHost = 8;

struct cudaMemLocation { cudaMemLocationType type; int id; };
struct cudaFuncAttributes { size_t sharedSizeBytes, localSizeBytes; int maxThreadsPerBlock, numRegs; };

// These are in runtime.cpp.
extern "C" {
int cs61cuda_ask(const char* name, const uint64_t* words, int count);
cudaError_t cs61cuda_allocate_on_host(void** pointer, _Bytes size, bool managed);
cudaError_t cs61cuda_free(const char* name, void* pointer);
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0, cudaStream_t stream = 0);
cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** args, size_t shared = 0, cudaStream_t = 0);
}

template <class... _T> cudaError_t _ask(const char* _name, _T... _values) {
    const uint64_t _words[] = {(uint64_t)_values..., 0};
    return (cudaError_t)cs61cuda_ask(_name, _words, sizeof...(_values));
}
#define _ASK(...) { return _ask(__func__, ##__VA_ARGS__); }
#define _CALL inline cudaError_t
// A hint about speed, which changes no result. It still gives a sticky error.
#define _HINT { return _ask("hint"); }

// Errors
_CALL cudaGetLastError() _ASK()
_CALL cudaPeekAtLastError() _ASK()

// The device
_CALL cudaDeviceSynchronize() _ASK()
_CALL cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
_CALL cudaDeviceReset() _ASK()
_CALL cudaSetDevice(int device) _ASK(device)
_CALL cudaGetDevice(int* device) { *device = 0; return cudaSuccess; }
_CALL cudaGetDeviceCount(int* count) { *count = 1; return cudaSuccess; }
_CALL cudaDriverGetVersion(int* version) { *version = CUDART_VERSION; return cudaSuccess; }
_CALL cudaRuntimeGetVersion(int* version) { return cudaDriverGetVersion(version); }
_CALL cudaDeviceCanAccessPeer(int* can, int device, int) { *can = 0; return cudaSetDevice(device); }
_CALL cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) _ASK(value, attribute, device)
_CALL cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
    *properties = _simulated_properties();
    return _ask("cudaSetDevice", device);
}
_CALL cudaMemGetInfo(size_t* free, size_t* total) _ASK(free, total)
_CALL cudaSetDeviceFlags(unsigned) _HINT
_CALL cudaDeviceSetLimit(cudaLimit, size_t) _HINT
_CALL cudaDeviceSetCacheConfig(cudaFuncCache) _HINT
_CALL cudaProfilerStart() _HINT
_CALL cudaProfilerStop() _HINT

// Memory
_CALL cudaMalloc(void** pointer, _Bytes size) _ASK(pointer, size)
_CALL cudaMallocPitch(void** pointer, size_t* pitch, _Bytes width, size_t height) {
    _Bytes padded = (width + 511) / 512 * 512;
    *pitch = padded;
    return cudaMalloc(pointer, padded * height);
}
_CALL cudaMallocManaged(void** pointer, _Bytes size, unsigned = 0) { return cs61cuda_allocate_on_host(pointer, size, true); }
_CALL cudaMallocHost(void** pointer, _Bytes size, unsigned = 0) { return cs61cuda_allocate_on_host(pointer, size, false); }
_CALL cudaHostAlloc(void** pointer, _Bytes size, unsigned) { return cudaMallocHost(pointer, size); }
_CALL cudaMallocAsync(void** pointer, _Bytes size, cudaStream_t) { return cudaMalloc(pointer, size); }
_CALL cudaHostGetDevicePointer(void** device, void* host, unsigned) _ASK(device, host)
_CALL cudaHostRegister(void* pointer, _Bytes size, unsigned) _ASK(pointer, size)
_CALL cudaHostUnregister(void* pointer) _ASK(pointer)
_CALL cudaFree(void* pointer) { return cs61cuda_free(__func__, pointer); }
_CALL cudaFreeHost(void* pointer) { return cs61cuda_free(__func__, pointer); }
_CALL cudaFreeAsync(void* pointer, cudaStream_t) { return cudaFree(pointer); }
#define _FOR_ANY_SIZED_POINTER(_name) \
    template <class _T> _CALL _name(_T** _p, _Bytes _size, unsigned _flags = 0) { return _name((void**)_p, _size, _flags); }
template <class _T> _CALL cudaMalloc(_T** _p, _Bytes _size) { return cudaMalloc((void**)_p, _size); }
template <class _T> _CALL cudaMallocAsync(_T** _p, _Bytes _size, cudaStream_t) { return cudaMalloc(_p, _size); }
template <class _T> _CALL cudaMallocPitch(_T** _p, size_t* _pitch, _Bytes _width, size_t _height) {
    return cudaMallocPitch((void**)_p, _pitch, _width, _height);
}
template <class _T> _CALL cudaHostGetDevicePointer(_T** _p, void* _host, unsigned _flags) {
    return cudaHostGetDevicePointer((void**)_p, _host, _flags);
}
_FOR_ANY_SIZED_POINTER(cudaMallocManaged)
_FOR_ANY_SIZED_POINTER(cudaMallocHost)
_FOR_ANY_SIZED_POINTER(cudaHostAlloc)
_CALL cudaMemPrefetchAsync(const void*, size_t, int, cudaStream_t = 0) _HINT
_CALL cudaMemPrefetchAsync(const void*, size_t, cudaMemLocation, unsigned, cudaStream_t = 0) _HINT
_CALL cudaMemAdvise(const void*, size_t, cudaMemoryAdvise, int) _HINT
_CALL cudaMemAdvise(const void*, size_t, cudaMemoryAdvise, cudaMemLocation) _HINT
_CALL cudaStreamAttachMemAsync(cudaStream_t, void*, size_t = 0, unsigned = 0) _HINT

// Copies. Where the compiler can tell how many bytes a host array has, Python is told that too.
#define _SIZED const __attribute__((pass_dynamic_object_size(0)))
#define _COPY(_to_pitch, _from_pitch, _rows, _stream, _waits)                                           \
    {                                                                                                   \
        return _ask("copy", to, _to_pitch, __builtin_dynamic_object_size(to, 0), from, _from_pitch,     \
                    __builtin_dynamic_object_size(from, 0), size, _rows, kind, _stream, _waits);        \
    }
_CALL cudaMemcpy(void* _SIZED to, const void* _SIZED from, _Bytes size, cudaMemcpyKind kind) _COPY(size, size, 1, 0, true)
_CALL cudaMemcpyAsync(void* _SIZED to, const void* _SIZED from, _Bytes size, cudaMemcpyKind kind, cudaStream_t stream = 0)
    _COPY(size, size, 1, stream, false)
_CALL cudaMemcpy2D(void* _SIZED to, _Bytes to_pitch, const void* _SIZED from, _Bytes from_pitch, _Bytes size, size_t rows,
                   cudaMemcpyKind kind) _COPY(to_pitch, from_pitch, rows, 0, true)
_CALL cudaMemcpy2DAsync(void* _SIZED to, _Bytes to_pitch, const void* _SIZED from, _Bytes from_pitch, _Bytes size, size_t rows,
                        cudaMemcpyKind kind, cudaStream_t stream = 0) _COPY(to_pitch, from_pitch, rows, stream, false)
_CALL cudaMemset2DAsync(void* to, _Bytes pitch, int byte, _Bytes size, size_t rows, cudaStream_t stream = 0) {
    return _ask("fill", to, pitch, byte, size, rows, stream);
}
_CALL cudaMemset2D(void* to, _Bytes pitch, int byte, _Bytes size, size_t rows) { return cudaMemset2DAsync(to, pitch, byte, size, rows); }
_CALL cudaMemsetAsync(void* to, int byte, _Bytes size, cudaStream_t stream = 0) { return cudaMemset2DAsync(to, size, byte, size, 1, stream); }
_CALL cudaMemset(void* to, int byte, _Bytes size) { return cudaMemsetAsync(to, byte, size); }

// Symbols
_CALL cudaGetSymbolAddress(void** pointer, const void* symbol) _ASK(pointer, symbol)
template <class _T> _CALL cudaGetSymbolAddress(void** pointer, const _T& symbol) { return _ask(__func__, pointer, &symbol); }
template <class _T> _CALL cudaGetSymbolSize(size_t* size, const _T&) { *size = sizeof(_T); return cudaSuccess; }
#define _AT_SYMBOL(_copy)                                                   \
    {                                                                       \
        char* place;                                                        \
        cudaError_t found = cudaGetSymbolAddress((void**)&place, symbol);   \
        return found ? found : _copy;                                       \
    }
template <class _T> _CALL cudaMemcpyToSymbol(const _T& symbol, const void* _SIZED from, _Bytes size, _Bytes offset = 0,
                                             cudaMemcpyKind kind = cudaMemcpyHostToDevice)
    _AT_SYMBOL(cudaMemcpy(place + offset, from, size, kind))
template <class _T> _CALL cudaMemcpyFromSymbol(void* _SIZED to, const _T& symbol, _Bytes size, _Bytes offset = 0,
                                               cudaMemcpyKind kind = cudaMemcpyDeviceToHost)
    _AT_SYMBOL(cudaMemcpy(to, place + offset, size, kind))
template <class _T> _CALL cudaMemcpyToSymbolAsync(const _T& symbol, const void* _SIZED from, _Bytes size, _Bytes offset = 0,
                                                  cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = 0)
    _AT_SYMBOL(cudaMemcpyAsync(place + offset, from, size, kind, stream))
template <class _T> _CALL cudaMemcpyFromSymbolAsync(void* _SIZED to, const _T& symbol, _Bytes size, _Bytes offset = 0,
                                                    cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t stream = 0)
    _AT_SYMBOL(cudaMemcpyAsync(to, place + offset, size, kind, stream))

// Streams and events
_CALL cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) _ASK(stream, flags)
_CALL cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, 0); }
_CALL cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int) { return cudaStreamCreateWithFlags(stream, flags); }
_CALL cudaDeviceGetStreamPriorityRange(int* least, int* greatest) { *least = *greatest = 0; return cudaSuccess; }
_CALL cudaStreamDestroy(cudaStream_t stream) _ASK(stream)
_CALL cudaStreamSynchronize(cudaStream_t stream) _ASK(stream)
_CALL cudaStreamQuery(cudaStream_t stream) { return cudaStreamSynchronize(stream); }
_CALL cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned = 0) _ASK(stream, event)
_CALL cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
    cudaError_t status = cudaStreamSynchronize(stream);
    if (!status) function(data);
    return status;
}
_CALL cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void* data, unsigned) {
    function(stream, cudaStreamSynchronize(stream), data);
    return cudaSuccess;
}
_CALL cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) _ASK(event, flags)
_CALL cudaEventCreate(cudaEvent_t* event, unsigned flags = 0) { return cudaEventCreateWithFlags(event, flags); }
_CALL cudaEventDestroy(cudaEvent_t event) _ASK(event)
_CALL cudaEventRecord(cudaEvent_t event, cudaStream_t stream = 0) _ASK(event, stream)
_CALL cudaEventSynchronize(cudaEvent_t event) _ASK(event)
_CALL cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }
_CALL cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t stop) _ASK(milliseconds, start, stop)

// Kernels
template <class _T> _CALL cudaLaunchKernel(_T* kernel, dim3 grid, dim3 block, void** args, size_t shared = 0, cudaStream_t stream = 0) {
    return cudaLaunchKernel((const void*)kernel, grid, block, args, shared, stream);
}
template <class _T> _CALL cudaFuncSetCacheConfig(_T*, cudaFuncCache) _HINT
template <class _T> _CALL cudaFuncSetAttribute(_T* kernel, cudaFuncAttribute attribute, int value) _ASK(kernel, attribute, value)
template <class _T> _CALL cudaFuncGetAttributes(cudaFuncAttributes* attributes, _T* kernel) _ASK(attributes, kernel)
template <class _T> _CALL cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, _T kernel, int threads, size_t shared)
    _ASK(blocks, kernel, threads, shared)
template <class _T> _CALL cudaOccupancyMaxPotentialBlockSize(int* blocks, int* threads, _T kernel, size_t shared = 0, int limit = 0)
    _ASK(blocks, threads, kernel, shared, limit)
