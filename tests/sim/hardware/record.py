"""Records what a real GPU does with every probe and instruction form.

usage, in tests/sim:  python -m hardware.record OUT_DIR      (needs PyCUDA, ncu and compute-sanitizer)
"""

import csv
import datetime
import json
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np

from cs61cuda.runtime import use_backend
from cs61cuda.toolchain import nvrtc
from cs61cuda.toolchain.build import compiler_name
from cs61cuda.toolchain.process import LOCAL

from .instructions import run_forms
from .probes import ELEMENTS, KEPT, PROBES, digest, probe_input
from .tensor_cores import MMA_FORMS, sums_digest

METRICS = {
    f"{prefix}_op_{op}.sum": name.format(way)
    for op, way in (("ld", "load"), ("st", "store"))
    for prefix, name in (
        ("l1tex__t_requests_pipe_lsu_mem_global", "global_{}_requests"),
        ("l1tex__t_sectors_pipe_lsu_mem_global", "global_{}_sectors"),
        ("l1tex__data_bank_conflicts_pipe_lsu_mem_shared", "shared_{}_conflicts"),
    )
} | {
    "smsp__inst_executed_op_shared_ld.sum": "shared_load_requests",
    "smsp__inst_executed_op_shared_st.sum": "shared_store_requests",
}


def compile_probe(folder, name):
    """The GPU gets the very PTX that the simulator runs."""
    ptx, _ = nvrtc.to_ptx(PROBES[name].source, [], "sm_90", debug=False, runner=LOCAL)
    Path(folder, f"{name}.ptx").write_text(ptx, encoding="utf-8")
    subprocess.run(
        ["ptxas", "-arch=sm_90", "-lineinfo", f"{name}.ptx", "-o", f"{name}.cubin"], cwd=folder, check=True
    )


def launch(folder, names):
    import pycuda.autoinit
    import pycuda.driver as driver

    for name in names:
        probe, out = PROBES[name], np.zeros(ELEMENTS, np.float32)
        kernel = pycuda.driver.module_from_file(f"{folder}/{name}.cubin").get_function("probe")
        arguments = driver.In(probe_input()), driver.InOut(out), np.int32(probe.n)
        kernel(*arguments, grid=tuple(probe.grid), block=tuple(probe.block), shared=probe.shared)
        np.save(f"{folder}/{name}.npy", out)


def under(tool, folder, names):
    command = [*tool.split(), sys.executable, "-m", __spec__.name, "--launch", folder, *names]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300).stdout


def verdict(folder, names):
    log = under("compute-sanitizer --tool memcheck --padding 256", folder, names)
    assert "ERROR SUMMARY" in log, log
    if "Invalid __" in log:
        fault = "misaligned" if "is misaligned" in log else "out_of_bounds"
    else:
        log = under("compute-sanitizer --tool racecheck", folder, names)
        assert "RACECHECK SUMMARY" in log, log
        fault = "race" if "Race reported" in log else None
    return {"fault": fault, "lines": sorted({int(line) for line in re.findall(r"kernel\.cu:(\d+)", log)})}


def record_probes(folder):
    with ProcessPoolExecutor() as pool:
        list(pool.map(compile_probe, [folder] * len(PROBES), PROBES))
    faulty = [name for name in PROBES if name.startswith("fault_")]
    clean = [name for name in PROBES if name not in faulty]
    with ThreadPoolExecutor() as pool:
        *verdicts, on_clean = pool.map(
            lambda names: verdict(folder, names), [*([name] for name in faulty), clean]
        )
    assert on_clean["fault"] is None, on_clean
    truth = dict(zip(faulty, verdicts, strict=True)) | {
        name: {"fault": None, "counters": {}} for name in clean
    }
    # The conflict counters also take in the odd clash with other traffic, so keep the least of two runs.
    for _ in range(2):
        log = under(f"ncu --clock-control none --csv --metrics {','.join(METRICS)}", folder, clean)
        for row in csv.DictReader(line for line in log.splitlines() if line.startswith('"')):
            counters, name = truth[clean[int(row["ID"])]]["counters"], METRICS[row["Metric Name"]]
            value = int(row["Metric Value"].replace(",", ""))
            counters[name] = min(value, counters.get(name, value))
    for name in clean:
        out = np.load(f"{folder}/{name}.npy")
        truth[name] |= (
            {"out": out[:KEPT].tolist()} if PROBES[name].approximate else {"out_sha256": digest(out.data)}
        )
    return {
        name: truth[name] | {"source_sha256": digest(PROBES[name].source.encode())[:16]} for name in PROBES
    }


def _one_per_line(entries):
    return (
        "{\n"
        + ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
        + "\n}\n"
    )


def main(target):
    with tempfile.TemporaryDirectory() as folder:
        probes = record_probes(folder)
        outputs = {path.stem: np.load(path) for path in Path(folder).glob("*.npy")}
    with use_backend("gpu") as gpu:
        forms = run_forms()
        sums = {form: sums_digest(form) for form in MMA_FORMS}
    about = {"device": gpu.label, "driver": gpu.device.driver, "compiler": compiler_name()}
    about["date"] = datetime.date.today().isoformat()
    digests = {form: digest(values.data)[:16] for form, values in forms.items()}
    for name, entries in (("probes", probes), ("instructions", digests), ("tensor_cores", sums)):
        Path(target, f"{name}.json").write_text(
            _one_per_line({"recorded": about, **entries}), encoding="utf-8"
        )
    np.savez_compressed(Path(target, "outputs.npz"), **outputs, **forms)  # for looking into a disagreement


if __name__ == "__main__":
    launch(sys.argv[2], sys.argv[3:]) if sys.argv[1] == "--launch" else main(sys.argv[1])
