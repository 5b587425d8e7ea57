"""Runs inside Pyodide when the site is built. It leaves the chapters' C++ programs in the compiler's cache.

A `%%cpp` function is built once for each list of argument types, so the cells that call it have to run too.
CUDA cells are left out, and the cells that need them fail. A page compiles whatever is missing.
"""

import importlib
import json
from pathlib import Path


def main() -> None:
    importlib.invalidate_caches()
    kernel = importlib.import_module("cs61cuda.site.browser.kernel").Kernel(lambda message: None)
    for source in json.loads(Path("/packages/cells.json").read_bytes()):
        if not source.lstrip().startswith("%%cuda"):
            kernel.handle(json.dumps({"id": "", "type": "execute", "code": source}))


if __name__ == "__main__":
    main()
