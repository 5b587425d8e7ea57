"""Under Pyodide, NumPy's integers have 32 bits unless they are told otherwise, and there are no processes."""

import subprocess

import pytest

from .runner import command

pytestmark = pytest.mark.install


def passes_in_pyodide(*args):
    done = subprocess.run(command("-q", *args), capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_run_that_does_not_pass_is_noticed():
    with pytest.raises(AssertionError, match="deselected"):
        passes_in_pyodide("-k", "no_such_test", "tests/sim/pyodide/test_platform.py")


def test_what_depends_on_the_platform():
    passes_in_pyodide("tests/sim/pyodide/test_platform.py")


@pytest.mark.slow
def test_all_of_the_simulators_own_tests():
    files = [f"tests/sim/test_{name}.py" for name in ("faults", "hardware", "limits", "trace")]
    passes_in_pyodide("-m", "not gpu", *files)
