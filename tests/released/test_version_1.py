"""What version 1 stored, and a program written against it. Nothing under v1/ may ever change."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from cs61cuda.ladder import stored, tuning
from cs61cuda.sgemm import Recording
from cs61cuda.site.course import lay_out

FROZEN = Path(__file__).with_name("v1")


def test_a_program_that_uses_every_documented_name_runs(tmp_path):
    done = subprocess.run(
        [sys.executable, FROZEN / "documented_names.py"],
        cwd=tmp_path,
        env={**os.environ, "CS61CUDA_BACKEND": "sim", "PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.stdout.endswith("Every name works.\n"), done.stderr
    assert "Passed (frozen)" in done.stdout
    assert "Right for rows=1, cols=1" in done.stdout


def test_a_tuning_file_opens_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(tuning, "user_data_path", lambda name: tmp_path)
    (tmp_path / "tuning").mkdir()
    shutil.copy(FROZEN / "tuning.json", tmp_path / "tuning" / "NVIDIA-H200.json")
    frozen = json.loads((FROZEN / "tuning.json").read_bytes())
    written_again = json.loads(tuning.saved_tuning("NVIDIA H200").to_json())
    # Format 2 adds two fields, and loses none.
    for row in (*written_again["paces"], *written_again["winners"]):
        assert row.pop("kernel") == "tile"
    for row in written_again["paces"]:
        del row["pace"]["shortest"]
    assert written_again == {**frozen, "format": 2}


def test_a_recording_opens_whole():
    recording = stored.load(FROZEN / "recording.json", Recording.from_fields, 1, "")
    assert json.loads(recording.to_json()) == json.loads((FROZEN / "recording.json").read_bytes())


def test_a_laid_out_course_is_updated_but_for_the_learners_own_changes(tmp_path):
    course, newer = tmp_path / "course", tmp_path / "newer"
    for folder in (course, newer):
        with zipfile.ZipFile(FROZEN / "laid-out.zip") as archive:
            archive.extractall(folder)
    for page in ("index.md", "kernel.md"):
        (newer / "book" / page).write_text("newer", encoding="utf-8")
    (course / "book" / "kernel.md").write_text("mine", encoding="utf-8")
    lay_out(newer, course)
    assert (course / "book" / "index.md").read_text(encoding="utf-8") == "newer"
    assert (course / "book" / "kernel.md").read_text(encoding="utf-8") == "mine"
