// What llvm.py calls, in the page's worker or under Node. Methods take and give JSON values and Uint8Arrays.

import { runCuda, runProgram } from "./program.js";
import { Interrupted, Output, folderOf, runWasi } from "./wasi.js";

function* filesIn(folder, prefix = "") {
  for (const [name, entry] of folder.contents) {
    if (entry.contents) yield* filesIn(entry, `${prefix}${name}/`);
    else yield [prefix + name, entry];
  }
}

/**
 * Each run of LLVM leaves its memory behind, and a browser lets some 100 MB of that pile up. A large allocation
 * starts a collection. Its own pages are never touched, so they cost nothing.
 */
function askForCollection() {
  try {
    new ArrayBuffer(1 << 27);
  } catch {
    // A browser that refuses has tried a collection already.
  }
}

export class Service {
  #libraries = null;

  /**
   * `shim` and `tar` are the modules browser_wasi_shim and nanotar, and `llvmModule` is LLVM, compiled.
   * `readLibraries()` gives the tar file of the C++ libraries, and `interrupted()` whether Stop was pressed.
   */
  constructor({ shim, tar, llvmModule, readLibraries, interrupted = () => false }) {
    Object.assign(this, { shim, tar, llvmModule, readLibraries, interrupted });
  }

  /** Gives `{ value }`, `{ error }` or `{ interrupted }`. */
  call(method, args) {
    try {
      return { value: this[method](...args) };
    } catch (error) {
      return error instanceof Interrupted ? { interrupted: true } : { error: error.message ?? String(error) };
    }
  }

  llvm(command, files, withLibraries) {
    askForCollection();
    const folder = folderOf(this.shim, files);
    if (!folder.contents.has("tmp")) folder.contents.set("tmp", folderOf(this.shim, {}));
    if (withLibraries) folder.contents.set("usr", this.#libraryFolder());
    const outputs = { 1: new Output(), 2: new Output() };
    const { status, crash } = runWasi(this.shim, this.llvmModule, { args: ["llvm", ...command], outputs, folder });
    folder.contents.delete("usr");
    const made = [...filesIn(folder)].filter(([path, file]) => file.data !== files[path]);
    return {
      status,
      stdout: outputs[1].bytes,
      stderr: outputs[2].bytes,
      crash: crash && String(crash),
      files: Object.fromEntries(made.map(([path, file]) => [path, file.data])),
    };
  }

  program(program, stdin, cpuSeconds, wallSeconds) {
    return runProgram(this.shim, program, stdin, { cpuSeconds, wallSeconds }, this.interrupted);
  }

  /** Only in a browser, where Python can be called back. */
  cuda(program, ask, echo) {
    return runCuda(this.shim, program, ask, echo, this.interrupted);
  }

  #libraryFolder() {
    if (!this.#libraries) {
      const files = this.tar.parseTar(this.readLibraries()).filter((entry) => entry.type === "file");
      const contents = files.map((entry) => [entry.name, entry.data ?? new Uint8Array()]);
      this.#libraries = folderOf(this.shim, Object.fromEntries(contents));
    }
    return this.#libraries;
  }
}
