import json
import subprocess
import sys
from pathlib import Path

import matplotlib.image
import numpy as np
import pytest

import deviates
from deviates.cli import main
from deviates.diagnostics import check

Z = np.random.default_rng(1).standard_normal(5000)


@pytest.fixture
def run(monkeypatch, capfd, tmp_path):
    """Run a command line in an empty folder, and give its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(line, stdin=b""):
        (piped := tmp_path / ".stdin").write_bytes(stdin)
        monkeypatch.setattr(sys, "argv", ["deviates", *line.split()])
        with piped.open() as stream:
            monkeypatch.setattr(sys, "stdin", stream)
            with pytest.raises(SystemExit) as stop:
                main()
        return stop.value.code or 0, *capfd.readouterr()

    return run


def test_a_method_gives_the_report_of_the_library(run):
    report = check(deviates.default_rng(7, method="polar"), 1e5, dtype="float32")
    assert run("check polar -n 1e5 --seed 7 --dtype float32") == (0, f"{report}\n", "")


def test_the_seed_that_was_chosen_is_reported(run):
    _, out, err = run("check numpy -n 100 --json")
    assert json.loads(out) == check(np.random.default_rng(int(err.split()[-1])), 100).to_dict()


def test_failure_is_exit_status_1(run):
    status, out, _ = run("check neave -n 1e6")
    assert status == 1
    assert "FAILED" in out
    assert run("check minstd -n 1e5 --method inverse")[0] == 0


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16"])
@pytest.mark.parametrize("suffix", ["npy", "csv", "bin"])
def test_what_sample_writes_passes_as_a_file_and_on_standard_input(run, suffix, dtype):
    law = "--mean 3 --std 2"
    run(f"sample 1e5 --seed 2 --dtype {dtype} {law} -o z.{suffix}")
    options = f"{law} --json" + (f" --dtype {dtype}" if suffix == "bin" else "")
    status, out, _ = run(f"check z.{suffix} {options}")
    assert (status, json.loads(out)["n"]) == (0, 100_000)
    assert run(f"check {options}", Path(f"z.{suffix}").read_bytes()) == (0, out, "")


def test_piped_text_is_never_taken_for_raw_floats(run):
    text = "\N{LATIN SMALL LETTER E WITH ACUTE}" * 60 + "".join(f"\n{z:.4f}" for z in Z[:50])
    assert run("check", text.encode())[1].startswith("50 values")
    status, _, err = run("check", text.encode("utf-16"))
    assert status == 2
    assert "not UTF-8" in err


def test_an_endless_pipe_is_read_as_far_as_n():
    command = [sys.executable, "-m", "deviates"]
    sample = [*command, "sample", "inf", "--seed", "1", "--format", "raw"]
    with subprocess.Popen(sample, stdout=subprocess.PIPE) as source:
        result = subprocess.run(
            [*command, "check", "-", "-n", "1e6"], stdin=source.stdout, capture_output=True
        )
    assert (result.returncode, result.stderr) == (0, b"")
    assert result.stdout.startswith(b"1,000,000 values, float64")


def test_decimal_commas_are_refused_or_read_but_never_split(run):
    np.savetxt("point.csv", Z, "%.5f")
    Path("comma.csv").write_text(Path("point.csv").read_text().replace(".", ","))
    status, _, err = run("check comma.csv")
    assert status == 2
    assert "--decimal-comma" in err
    assert run("check comma.csv --decimal-comma") == run("check point.csv")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("check", "standard input: the input is empty"),
        ("check empty.csv", "empty.csv: the input is empty"),
        ("check cut.npy", "cut.npy: truncated"),
        ("check words.txt", "words.txt: found no numbers"),
        ("check zigurat", "no file 'zigurat'; name a method"),
        ("check .", "directory"),
        ("check z.npy -n 1e4", "more than the 5000 values"),
        ("check polar -n 5 --seed 1", "needs 10 or more"),
        ("check z.npy --seed 1", "--seed does not apply"),
        ("check z.npy --dtype float32", "--dtype does not apply"),
        ("check polar --method inverse", "name the source inverse"),
        ("check neave --method ziggurat", "method must be one of"),
        ("check numpy --dtype float16", "NumPy has no float16"),
        ("check z.npy --std 0", "above 0"),
        ("check polar --plot z.doc", "one of .png"),
        ("plot qq -o nowhere/qq.png", "no folder"),
        ("plot qq empty.csv", "empty"),
        ("plot spiral", "spiral"),
        ("plot binomial z.npy", "makes its own values"),
        ("plot neave polar", "not a teaching engine"),
        ("plot transform -n 5", "-n does not apply"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(run, line, message):
    np.save("z.npy", Z)
    Path("cut.npy").write_bytes(Path("z.npy").read_bytes()[:-8])
    Path("empty.csv").touch()
    Path("words.txt").write_text("one\ntwo\n")
    status, out, err = run(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert len([*Path().glob("[!.]*")]) == 4


@pytest.mark.parametrize(
    "line",
    [
        "plot transform -o p.png",
        "plot histograms --seed 1 -o p.png",
        "plot binomial -n 1e4 --seed 1 -o p.png",
        "plot gaussian2d --seed 1 -o p.png",
        "plot neave randu -n 1e5 --seed 1 -o p.png",
        "plot qq -n 1e4 --seed 1 --method polar -o p.png",
        "plot tails z.npy -o p.png",
        "check z.npy --plot p.png",
    ],
)
def test_a_picture_is_written(run, line):
    np.save("z.npy", Z)
    status, _, err = run(line)
    assert (status, err) == (0, "")
    assert 0.01 < np.mean(matplotlib.image.imread("p.png")[..., :3] < 0.9) < 0.5
