"""The choice of back end, and `cs61cuda doctor`, on a machine whose GPU is hidden or absent."""

import os
import subprocess
import sys

import pytest

LABEL = "from cs61cuda.runtime import backend; print(backend().label)"


def python(*args, **settings):
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "-1", "CS61CUDA_BACKEND": "auto"} | settings
    return subprocess.run([sys.executable, *args], env=environment, capture_output=True, encoding="utf-8")


def test_auto_falls_back_to_the_simulator():
    assert python("-c", LABEL).stdout.startswith("Simulator (")


@pytest.mark.parametrize(
    ("choice", "words"), [("gpu", "The GPU back end was asked for"), ("cuda", "auto, gpu or sim")]
)
def test_nothing_else_does(choice, words):
    done = python("-c", LABEL, CS61CUDA_BACKEND=choice)
    assert (done.stdout, words in done.stderr) == ("", True)


def test_doctor_names_what_is_missing_and_its_fix():
    done = python("-m", "cs61cuda", "doctor")
    lines = done.stdout.splitlines()
    missing = [number for number, line in enumerate(lines) if line.startswith("missing")]
    assert (done.returncode, lines[-1].startswith("Kernels will run on: Simulator")) == (0, True)
    assert missing
    assert all(lines[number + 1].strip().startswith("Fix: ") for number in missing)


def test_doctor_fails_when_no_kernel_can_run():
    done = python("-m", "cs61cuda", "doctor", CS61CUDA_COMPILER="none")
    assert done.returncode == 1
    assert "missing  Simulator" in done.stdout


def test_an_unknown_command_lists_the_real_ones():
    done = python("-m", "cs61cuda", "sevre")
    assert (done.returncode, "serve" in done.stderr) == (2, True)


def test_doctor_does_not_take_a_named_cpp_compiler_on_trust():
    assert "missing  C++ compiler" in python("-m", "cs61cuda", "doctor", CS61CUDA_CXX="/nonexistent").stdout


@pytest.mark.system
def test_doctor_gives_the_cause_when_a_cpp_compiler_cannot_link(tmp_path):
    compiler = tmp_path / "g++"
    script = '#!/bin/sh\ncase "$*" in *" -o "*) echo "ld: cannot find crt1.o"; exit 1 ;; esac\necho g++\n'
    compiler.write_text(script, encoding="utf-8")
    compiler.chmod(0o755)
    printed = python("-m", "cs61cuda", "doctor", CS61CUDA_CXX=str(compiler)).stdout
    assert "cannot build programs here: ld: cannot find crt1.o" in printed
