"""With no GPU: a student sees Task 5's speed estimated, and a course may grade by that."""

import nbformat
import pytest
from cs61cuda_grade.course.master import Master
from cs61cuda_grade.grading.by_estimate import FLAG
from nbformat import v4

from cs61cuda import cli
from cs61cuda.errors import CourseError
from cs61cuda.ladder.plans import whole_source
from cs61cuda.notebook.files import read_answers
from cs61cuda.notebook.workspace import workspace
from cs61cuda.tasks import CheckFailed, check

SKIPS_THE_TIMED_SIZE = ("start < K;", "start < (M == 4096 ? 16 : K);")


def tiles(rows, columns):
    return ("TM = 8, TN = 8", f"TM = {rows}, TN = {columns}"), ("TN = 8, 8", f"TN = {rows}, {columns}")


@pytest.fixture
def checked(notebook, tmp_path, monkeypatch, capsys):
    """What `check` prints for the reference answer to a task, with edits."""

    def checked(assignment, *edits):
        path = tmp_path / f"{assignment}.ipynb"
        path.write_text(notebook(assignment, *edits), encoding="utf-8")
        monkeypatch.setattr(workspace, "answers", read_answers(path))
        check(Master.packaged(assignment).problem.name)
        return " ".join(capsys.readouterr().out.split())

    return checked


def test_a_student_watches_three_versions_climb_the_bands(checked):
    for tile, earned in (
        ((2, 1), "no points"),
        ((2, 2), "33% of the points"),
        ((8, 8), "100% of the points"),
    ):
        told = checked("task5", *tiles(*tile))
        assert f"times the reference Task 4, which would earn {earned}" in told
        assert "This is an estimate. It is usually within" in told
        assert "The lines that cost most" in told


def test_an_answer_on_the_tensor_cores_is_checked_and_estimated(tmp_path, monkeypatch, capsys):
    launcher = """%%launcher fast
def launch(A, B, C, M, N, K, block):
    sgemm_mma(A, B, C, M, N, K, grid=((N + 127) // 128, (M + 127) // 128), block=(128, 1, 1))"""
    cells = [f"%%cuda fast\n{whole_source('mma.cu')}", launcher]
    nbformat.write(v4.new_notebook(cells=list(map(v4.new_code_cell, cells))), tmp_path / "task5.ipynb")
    monkeypatch.setattr(workspace, "answers", read_answers(tmp_path / "task5.ipynb"))
    check("fast")
    told = " ".join(capsys.readouterr().out.split())
    assert "which would earn 100% of the points" in told
    assert "The tensor cores are taken to run at their datasheet's rate" in told


def test_skipping_work_at_the_timed_size_is_not_called_fast(checked):
    told = checked("task5", SKIPS_THE_TIMED_SIZE)
    assert "It does only 0% of the arithmetic" in told
    assert "would earn" not in told


@pytest.mark.parametrize(
    ("edit", "account"),
    [
        (("k = 0; k < K", "k = 1; k < K"), "Missing: A[0][0] * B[0][0]."),
        (("float sum = 0", "int sum = 0"), "A value was lost in a conversion"),
        (("B[k * N + j]", "B[j * K + k]"), "From the wrong place: it used"),
        (("sum = 0.0f", "sum = A[i * K] * B[j]"), "Doubled: A[0][0] * B[0][0]."),
        (("k < K;", "k < K - K / 2;"), "Note: No thread read"),
    ],
)
def test_a_wrong_element_is_set_beside_the_terms_of_the_reference(checked, capsys, edit, account):
    with pytest.raises(CheckFailed):
        checked("task3", edit)
    assert account in capsys.readouterr().out


def test_the_driver_estimates_a_size_that_it_cannot_simulate(notebook, tmp_path, capsys):
    path = tmp_path / "task5.ipynb"
    path.write_text(notebook("task5"), encoding="utf-8")
    command = ["--task=fast", f"--source={path}", "--M=4096", "--N=4096", "--K=4096"]
    assert cli.main(command) == 0
    told = capsys.readouterr().out
    assert "No result is checked." in told
    assert "estimated speed: " in told
    assert cli.main([*command, "--verify"]) == 1


@pytest.mark.sandbox
def test_a_course_may_grade_by_estimate_and_go_back(room, notebook):
    answers = {"fast": (), "slow": tiles(1, 1), "near": tiles(8, 1), "skips": (SKIPS_THE_TIMED_SIZE,)}
    for student, edits in answers.items():
        room.hand_in(student, "task5", notebook("task5", *edits))
    room.grade("run")
    assert {row["status"] for row in room.exported("task5").values()} == {"pending_gpu"}

    room.edit("cs61cuda.toml", 'speed = "gpu"', 'speed = "estimate"')
    assert room.grade("run") == 0
    rows = room.exported("task5")
    assert {student: (row["status"], row["score"]) for student, row in rows.items()} == {
        "fast": ("graded", "15"),
        "slow": ("graded", "0"),
        "near": ("needs_review", ""),
        "skips": ("needs_review", ""),
    }
    assert {row["flags"] for row in rows.values()} == {FLAG}
    room.mark("near", "task5", "speed", 5)
    assert room.exported("task5")["near"]["score"] == "5"
    assert room.grade("feedback") == 0
    assert FLAG in room.feedback("fast", "task5")
    assert "Estimated for the H200" in room.feedback("fast", "task5")
    assert "of the arithmetic" in room.feedback("skips", "task5")

    room.edit("cs61cuda.toml", 'speed = "estimate"', 'speed = "gpu"')
    room.grade("run", "--student", "fast")
    row = room.exported("task5")["fast"]
    assert (row["status"], row["score"], row["flags"]) == ("pending_gpu", "", "")


def test_an_unknown_method_is_refused(room):
    room.edit("cs61cuda.toml", 'speed = "gpu"', 'speed = "guess"')
    with pytest.raises(CourseError, match='speed must be "gpu" or "estimate"'):
        _ = room.course.settings
