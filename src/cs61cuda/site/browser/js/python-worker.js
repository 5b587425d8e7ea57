// A page's Python. It takes the parts of the runtime, then requests for kernel.py, one after another.

import { loadPyodide } from "./pyodide.js";
import { PACKAGES, startPython, unpack, writeFile } from "./python.js";
import { Service } from "./service.js";
import * as shim from "./shim/index.js";
import * as tar from "./tar.js";
import { decoderReady, unpacked, unpackedBytes } from "./unpacked.js";

const ARCHIVES = ["packages", "course", "programs", "listings"];
/** What nearly every page's first cells import. */
const FIRST_IMPORTS = ["notebook.magics", "exercise", "widgets", "toolchain.wasm.translator"];
const SIGINT = 2;
const POLL_MS = 100;

let pyodide, kernel, libraries;
/** A blob's address, which the page revokes to ask for a stop. Shared memory would need special headers. */
let running = null;
let nextPoll = 0;

function interrupted() {
  if (!running || performance.now() < nextPoll) return false;
  try {
    const request = new XMLHttpRequest();
    request.open("GET", running, false);
    request.send();
    if (request.status !== 200) running = null;
  } catch {
    running = null;
  }
  nextPoll = performance.now() + POLL_MS;
  return !running;
}

const service = new Service({
  shim,
  tar,
  interrupted,
  readLibraries() {
    if (!libraries)
      throw new Error("The C++ libraries come with the first cell of C++ for the host. Run one first.");
    try {
      return unpackedBytes(libraries);
    } catch (error) {
      postMessage(JSON.stringify({ type: "damaged" }));
      throw new Error(`The C++ libraries could not be read (${error.message}). Run the cell again.`);
    }
  },
});

const HANDLERS = {
  async start({ parts, folder }) {
    await decoderReady;
    // Pyodide fetches its own files by name. It is given the page's copies instead.
    const own = {
      "pyodide.asm.wasm": unpacked(parts.python, "application/wasm"),
      "python_stdlib.zip": unpacked(parts.stdlib),
    };
    const realFetch = fetch;
    self.fetch = async (address, ...rest) =>
      own[String(address).split("/").at(-1)] ?? realFetch(address, ...rest);
    const script = URL.createObjectURL(await unpacked(parts.script, "text/javascript").blob());
    const options = {
      indexURL: new URL(".", import.meta.url).href,
      createPyodideModule: (await import(script)).default,
    };
    pyodide = await startPython(loadPyodide, options, () => service);
    self.fetch = realFetch;

    for (const name of ARCHIVES) unpack(pyodide, tar, unpackedBytes(parts[name]));
    pyodide.FS.mkdirTree(`${PACKAGES}/cs61cuda/course/${folder}`);
    pyodide.FS.chdir(`${PACKAGES}/cs61cuda/course/${folder}`);
    // What the imports make lives as long as Python does, so its collector need never look at it.
    pyodide.runPython("import gc, importlib; gc.disable(); importlib.invalidate_caches()");
    kernel = pyodide.pyimport("cs61cuda.site.browser.kernel").Kernel((message) => postMessage(message));
    for (const name of FIRST_IMPORTS) pyodide.pyimport(`cs61cuda.${name}`);
    pyodide.runPython("import gc; gc.freeze(); gc.enable()");
    pyodide.setInterruptBuffer({
      get 0() {
        return interrupted() ? SIGINT : 0;
      },
      set 0(_) {},
    });
  },

  compiler({ llvmModule }) {
    service.llvmModule = llvmModule;
  },

  /** They stay compressed until a cell needs them. One that the site's build compiled does not. */
  libraries({ part }) {
    libraries = part;
  },

  file({ name, text }) {
    writeFile(pyodide, `${pyodide.FS.cwd()}/${name}`, new TextEncoder().encode(text));
  },

  request({ message, flag }) {
    running = flag;
    try {
      kernel.handle(JSON.stringify(message));
    } catch (error) {
      if (error.type !== "KeyboardInterrupt") throw error;
      const content = { status: "error", ename: error.type, evalue: "", traceback: [] };
      postMessage(JSON.stringify({ type: "reply", request: message.id, content }));
    } finally {
      running = null;
    }
  },
};

let queue = Promise.resolve();
onmessage = ({ data }) => {
  queue = queue
    .then(() => HANDLERS[data.type](data))
    .then(() => data.type === "start" && postMessage(JSON.stringify({ type: "ready" })))
    .catch((error) =>
      postMessage(JSON.stringify({ type: "failed", content: String(error.message ?? error) })),
    );
};
