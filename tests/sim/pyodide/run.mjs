// Runs pytest inside Pyodide, with the compiler beside it as in the page's worker. See runner.py.

import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const { packages, scripts, mounts, path, folder, args } = JSON.parse(process.argv[2]);
const load = (file) => import(pathToFileURL(file));

const { Service } = await load(`${scripts}/service.js`);
const service = new Service({
  shim: await load(`${packages.shim}/dist/index.js`),
  llvmModule: await WebAssembly.compile(readFileSync(`${packages.clang}/gen/llvm.core.wasm`)),
});

const { loadPyodide } = await load(`${packages.pyodide}/pyodide.mjs`);
const pyodide = await loadPyodide();
pyodide.registerJsModule("cs61cuda_page", { call_service: (method, given) => service.call(method, given) });
for (const root of mounts) {
  pyodide.FS.mkdirTree(root);
  pyodide.mountNodeFS(root, root);
}
pyodide.FS.chdir(folder);
pyodide.pyimport("sys").path.extend(pyodide.toPy(path));
process.exit(pyodide.pyimport("pytest").main(pyodide.toPy(args)));
