// Python in a worker of this page, on a published site. The workers' scripts are in site/browser/js.

import { showBadge } from "./badge.js";
import { Downloads } from "./downloads.js";
import { Kernel, PYTHON_DIED } from "./kernel.js";

/** A cell that may need the C++ libraries: %%cpp, or a CUDA program. */
const HOST_CODE = /\bcpp\b|\bmain\s*\(/;
const LABEL = "Simulator, in your browser";
const PYTHON_PARTS = ["python", "script", "stdlib", "packages", "course", "programs", "listings"];
/** The compiler and NumPy's loops cannot be interrupted, so a Stop that goes unheard ends the worker. */
const STOP_PATIENCE_MS = 5000;
const FORCED_STOP = "Stopped, by restarting Python";
/** The smallest module that uses WebAssembly's exceptions, which Pyodide needs. */
const PROBE = [0, 97, 115, 109, 1, 0, 0, 0, 1, 4, 1, 96, 0, 0, 13, 3, 1, 0, 0];

const megabytes = (bytes) => Math.round(bytes / 1e6);

function showProgress(arrived, wanted) {
  showBadge(`Downloading: ${megabytes(arrived)} of ${megabytes(wanted)} MB`, { done: arrived / wanted });
}

function checkBrowser() {
  if (location.protocol === "file:") {
    throw new Error("Cells run only on a served page. In the site's folder, run: python -m http.server");
  }
  const missing = ["WebAssembly", "Worker"].find((name) => !globalThis[name]);
  if (missing || !WebAssembly.validate(new Uint8Array(PROBE))) {
    throw new Error(
      `This browser cannot run the cells: it lacks ${missing ?? "WebAssembly's exceptions"}. ` +
        "Use a current Chrome, Edge, Firefox or Safari.",
    );
  }
}

const cannotStart = (cause) =>
  new Error(`Python could not start in this browser (${cause}). Try again, or use another browser.`);

async function compileLlvm(downloads) {
  const worker = new Worker(downloads.script("compiler-worker.js"), { type: "module" });
  const compiled = new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) =>
      data.error ? reject(cannotStart(data.error)) : resolve(data.llvmModule);
    worker.onerror = (event) => reject(cannotStart(event.message ?? "a script did not arrive"));
  });
  compiled.catch(() => {});
  try {
    worker.postMessage(await downloads.part("llvm"));
    return await compiled;
  } catch (error) {
    worker.terminate();
    throw error;
  }
}

/** Shared by each Python of this page, and dropped after a failure so that the next run tries again. */
let runtime = null;

async function loadRuntime() {
  checkBrowser();
  const manifest = new URL(document.querySelector('meta[name="cs-runtime"]').content, location.href);
  const downloads = await Downloads.open(manifest, showProgress);
  // Python's parts are asked for first: it takes the longer to start.
  const parts = Promise.all(PYTHON_PARTS.map(async (name) => [name, await downloads.part(name)]));
  const llvm = compileLlvm(downloads);
  llvm.catch(() => {});
  return { downloads, parts: Object.fromEntries(await parts), llvm };
}

export class BrowserKernel extends Kernel {
  #worker;
  #downloads;
  #ready;
  #hasLibraries = false;
  #requests = 0;
  /** For each request that has no reply yet: `{ flag, resolve }`. Revoking the flag asks it to stop. */
  #pending = new Map();

  static describe() {
    showBadge(LABEL);
  }

  /** `files()` gives the files that Python should find beside `page`, as text by name. */
  static async start(page, files) {
    let kernel;
    try {
      showBadge("Starting Python…", { done: 0 });
      const { downloads, parts, llvm } = await (runtime ??= loadRuntime());
      kernel = new BrowserKernel(downloads, files);
      kernel.#worker.postMessage({ type: "start", parts, folder: page.replace(/[^/]*$/, "") });
      const started = new Promise((resolve) => (kernel.#ready = resolve));
      const llvmModule = await Promise.race([llvm, kernel.gone]);
      showBadge("Starting Python…", { done: 1 });
      kernel.#worker.postMessage({ type: "compiler", llvmModule });
      await Promise.race([started, kernel.gone]);
      showBadge(LABEL);
      return kernel;
    } catch (error) {
      kernel?.end(error.message);
      if (error.message.startsWith("Python could not")) await kernel?.#downloads.discard().catch(() => {});
      runtime = null;
      showBadge("Cannot run", { problem: error.message });
      throw error;
    }
  }

  constructor(downloads, files) {
    super();
    this.files = files;
    this.#downloads = downloads;
    this.#worker = new Worker(downloads.script("python-worker.js"), { type: "module" });
    this.#worker.onmessage = ({ data }) => this.#take(JSON.parse(data));
    this.#worker.onerror = (event) => this.#fail(event.message ?? "a script did not arrive");
  }

  async execute(code, area) {
    if (HOST_CODE.test(code) && !this.#hasLibraries) await this.#sendLibraries();
    for (const [name, text] of Object.entries(this.files())) {
      this.#worker.postMessage({ type: "file", name, text });
    }
    return super.execute(code, area);
  }

  request(code) {
    return this.#send({ type: "execute", code });
  }

  sendComm(content) {
    this.#send({ type: "comm_msg", content });
  }

  interrupt() {
    const asked = [...this.#pending.keys()];
    for (const { flag } of this.#pending.values()) URL.revokeObjectURL(flag);
    setTimeout(() => asked.some((id) => this.#pending.has(id)) && this.end(FORCED_STOP), STOP_PATIENCE_MS);
  }

  end(reason) {
    this.#worker.terminate();
    this.giveUp(reason);
  }

  async #sendLibraries() {
    try {
      this.#worker.postMessage({ type: "libraries", part: await this.#downloads.part("libraries") });
      this.#hasLibraries = true;
    } finally {
      showBadge(LABEL);
    }
  }

  #send(message) {
    const id = `request-${++this.#requests}`;
    const flag = URL.createObjectURL(new Blob(["go on"]));
    const reply = new Promise((resolve) => this.#pending.set(id, { flag, resolve }));
    this.#worker.postMessage({ type: "request", message: { ...message, id }, flag });
    return { id, reply };
  }

  #take({ type, request, content, buffers = [] }) {
    if (type === "ready") {
      this.#ready();
      this.#ready = null;
    } else if (type === "failed") {
      this.#fail(content);
    } else if (type === "damaged") {
      this.#hasLibraries = false;
      this.#downloads.discard().catch(() => {});
    } else if (type === "reply") {
      const { flag, resolve } = this.#pending.get(request);
      this.#pending.delete(request);
      URL.revokeObjectURL(flag);
      resolve(content);
    } else {
      this.receive(type, request, content, buffers.map(fromBase64));
    }
  }

  #fail(cause) {
    this.end(this.#ready ? cannotStart(cause.trim().split("\n").at(-1)).message : PYTHON_DIED);
  }
}

const fromBase64 = (text) =>
  new DataView(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
