// Compiles LLVM and runs it once, while another worker starts Python. Browsers compile WebAssembly's
// functions when they are first called, and share that code between workers.

import { Service } from "./service.js";
import * as shim from "./shim/index.js";
import { decoderReady, release, unpackedBytes } from "./unpacked.js";

const CLANG = "clang -cc1 -triple nvptx64-nvidia-cuda -fcuda-is-device -emit-llvm -o - -x cuda kernel.cu";
const KERNEL = `
template <class T> __attribute__((device)) T twice(T value) { return value + value; }
struct Pair { float x, y; };
__attribute__((global)) void kernel(const Pair* in, float* out, int n) {
    int i = __nvvm_read_ptx_sreg_tid_x();
    if (i < n) for (int k = 0; k < n; ++k) out[i] += twice(in[k].x) * 2.0f;
}`;

/** The browser keeps a copy of these 74 MB. Compiling them as a stream would hold three at once. */
function compile(part) {
  const bytes = unpackedBytes(part);
  const compiled = WebAssembly.compile(bytes);
  release(bytes);
  return compiled;
}

onmessage = async ({ data: part }) => {
  try {
    await decoderReady;
    const llvmModule = await compile(part);
    postMessage({ llvmModule });
    const service = new Service({ shim, llvmModule });
    const files = { "kernel.cu": new TextEncoder().encode(KERNEL) };
    for (const options of ["-O0 -debug-info-kind=standalone", "-O3 -debug-info-kind=line-tables-only"]) {
      service.llvm(`${CLANG} ${options}`.split(" "), files, false);
    }
  } catch (error) {
    postMessage({ error: String(error) });
  }
  close();
};
