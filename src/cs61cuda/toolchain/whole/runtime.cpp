// Linked into every program: it passes each call to Python, and does what Python asks meanwhile.
#include <cuda_runtime.h>

struct Request {
    char name[52];
    int32_t site, count, padding;
    uint64_t words[16];
};

// The memory that the host must not touch just now. Python writes this.
static struct {
    uint64_t first_device_address, count;
    struct { uint64_t start, end, reads_too; } ranges[64];
} watched = {UINT64_MAX};

static thread_local struct { dim3 grid, block; size_t shared; cudaStream_t stream; int site; } configuration;

#ifdef __wasm__
extern "C" int cs61cuda_line;
__attribute__((import_module("cs61cuda"), import_name("ask"))) int exchange(const Request*);
static void connect() {}
#else
extern "C" { int cs61cuda_line; }
#include "pipes.h"
#endif

static int ask_at(int site, const char* name, const uint64_t* words, int count) {
    Request request = {{}, site, count};
    strncpy(request.name, name, sizeof request.name - 1);
    memcpy(request.words, words, count * sizeof *words);
    fflush(stdout);  // so that Python's messages stand after what the program has printed
    return exchange(&request);
}

__attribute__((constructor(101))) static void start() {
    connect();
    _ask("start", &watched);
}

extern "C" {

int cs61cuda_ask(const char* name, const uint64_t* words, int count) { return ask_at(cs61cuda_line, name, words, count); }

// host_ir.py puts a call of this before each load and store.
void cs61cuda_touch(const void* pointer, uint64_t size, int writes) {
    uint64_t address = (uintptr_t)pointer;
    bool suspect = address >= watched.first_device_address;
    for (uint64_t i = 0; i < watched.count; i++) {
        auto& range = watched.ranges[i];
        suspect |= address < range.end && range.start < address + size && (writes || range.reads_too);
    }
    if (suspect && size) _ask("touch", address, size, writes);
}

cudaError_t cs61cuda_allocate_on_host(void** pointer, _Bytes size, bool managed) {
    const size_t alignment = 256;
    char* whole = size < SIZE_MAX / 2 ? (char*)calloc(size + 2 * alignment, 1) : nullptr;
    char* aligned = whole ? whole + alignment - (uintptr_t)whole % alignment : nullptr;
    cudaError_t status = _ask("allocated_on_host", aligned, size, managed, whole);
    if (status) free(whole);
    else *pointer = aligned;
    return status;
}

cudaError_t cs61cuda_free(const char* name, void* pointer) {
    void* to_release = nullptr;  // Python holds freed memory back for a while, to see if it is used.
    cudaError_t status = _ask(name, pointer, &to_release);
    free(to_release);
    return status;
}

// What clang makes of <<<grid, block>>>, and of each file's kernels and variables.

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
    configuration = {grid, block, shared, stream, cs61cuda_line};
    return 0;
}

int __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared, cudaStream_t* stream) {
    *grid = configuration.grid;
    *block = configuration.block;
    *shared = configuration.shared;
    *stream = configuration.stream;
    return 0;
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** args, size_t shared, cudaStream_t stream) {
    if (configuration.site) cs61cuda_line = configuration.site;
    configuration.site = 0;
    return _ask("launch", kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z, args, shared, stream);
}

// In place of machine code, each file has its number.
struct Binary { int magic, version; const char* number; };
void* __cudaRegisterFatBinary(Binary* binary) { return (void*)binary->number; }
void __cudaRegisterFatBinaryEnd(void*) {}
void __cudaUnregisterFatBinary(void*) {}

int __cudaRegisterFunction(const char* file, void* stub, const char* name, const char*, int, void*, void*, void*, void*, void*) {
    return _ask("register_kernel", atoi(file), stub, name, strlen(name));
}

void __cudaRegisterVar(const char* file, void* shadow, const char* name, const char*, int, size_t, int, int) {
    _ask("register_variable", atoi(file), shadow, name, strlen(name));
}

#ifndef __wasm__
// g++'s own library has this from version 13 on.
__attribute__((weak)) __bf16 __truncsfbf2(float value) {
    uint32_t bits = __builtin_bit_cast(uint32_t, value);
    uint16_t rounded = value != value ? 0x7FFF : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
    return __builtin_bit_cast(__bf16, rounded);
}
#endif
}
