// Run by Node when the site is built: node precompile.js PROGRAM PYODIDE FOLDER SERVICE CLANG SHIM TAR
// The Python file PROGRAM adds to FOLDER what a page's first run would make: .pyc files, and the compiler's cache.

import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

import { PACKAGES, startPython } from "./python.js";

const [program, pyodideFolder, folder, script, ...packages] = process.argv.slice(2);
const { serviceFrom } = await import(pathToFileURL(script));
const service = await serviceFrom(...packages);
const { loadPyodide } = await import(pathToFileURL(`${pyodideFolder}/pyodide.mjs`));
const pyodide = await startPython(loadPyodide, { indexURL: pyodideFolder }, () => service);
pyodide.mountNodeFS(PACKAGES, `${folder}/packages`);
pyodide.mountNodeFS("/compiled", `${folder}/compiled`);
try {
  pyodide.runPython(readFileSync(program, "utf8"));
} catch (error) {
  console.error(error.message); // Node itself would print all of Pyodide's one line of source.
  process.exitCode = 1;
}
