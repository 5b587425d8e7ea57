"""The tokens must not depend on which Pygments a machine has."""

import os
import subprocess
import sys

import pytest

from cs61cuda.listings import course_root

LEX_KERNELS = """
import pathlib, pygments, sys
from cs61cuda.cpp_tokens import lex
print(pygments.__version__)
for path in sorted(pathlib.Path(sys.argv[1]).rglob("*.c*")):
    print(ascii(lex(path.read_text("utf-8"))))
"""


@pytest.mark.install
def test_the_oldest_pygments_allowed_gives_the_same_tokens(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--target", tmp_path, "pygments==2.17.2"], check=True
    )
    command = [sys.executable, "-c", LEX_KERNELS, course_root() / "kernels"]
    (version, *old), (_, *pinned) = (
        subprocess.check_output(command, env={**os.environ, **more}, text=True).splitlines()
        for more in ({"PYTHONPATH": str(tmp_path)}, {})
    )
    assert version == "2.17.2"
    assert len(pinned) > 100
    assert old == pinned
