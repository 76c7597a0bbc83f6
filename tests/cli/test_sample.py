import io
import os
import re
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from scipy.special import ndtr

import deviates
from deviates.cli import main, sample

COMMAND = [sys.executable, "-m", "deviates", "sample"]


@pytest.fixture
def run(monkeypatch, capfdbinary, tmp_path):
    """Runs a command line in an empty folder, and gives its status, output and messages."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["deviates", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        output, messages = capfdbinary.readouterr()
        return stop.value.code or 0, output, messages.decode()

    return run


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16", "complex128", "complex64"])
def test_every_format_holds_the_librarys_values(run, dtype, tmp_path):
    expected = deviates.default_rng(42, method="polar").normal(-1, 2, 20_001, dtype=dtype)
    line = f"sample 20_001 --seed 42 --method polar --mean -1 --std 2 --dtype {dtype}"
    for name in "z.npy", "z.bin", "z.CSV":
        assert run(f"{line} -o {name}") == (0, b"", "")
    assert np.load("z.npy").dtype == dtype
    assert np.array_equal(np.load("z.npy"), expected)
    assert np.array_equal(np.fromfile("z.bin", dtype), expected)
    text = np.loadtxt("z.CSV", expected.real.dtype, delimiter=",")
    assert np.array_equal(text.ravel().view(dtype), expected)
    assert run(line)[1] == (tmp_path / "z.CSV").read_bytes()
    assert run(f"{line} --format npy -o -")[1] == (tmp_path / "z.npy").read_bytes()


@pytest.mark.parametrize("count", ["0", "1.100001e6"])
def test_counts_of_no_chunk_and_of_several(run, count):
    values = np.load(io.BytesIO(run(f"sample {count} --seed 1 --format npy")[1]))
    assert np.array_equal(values, deviates.default_rng(1).standard_normal(int(float(count))))


@pytest.mark.parametrize(("dtype", "word"), [("float64", np.uint32), ("float32", np.uint16)])
def test_u32_is_the_normal_cdf_as_words(run, dtype, word):
    output = run(f"sample 1000 --seed 1 --format u32 --dtype {dtype}")[1]
    assert len(output) == 4000
    words = np.frombuffer(output, word)
    z = deviates.default_rng(1).standard_normal(words.size, dtype).astype(float)
    assert np.array_equal(words, np.floor(ndtr(z) * (np.iinfo(word).max + 1)))


def test_plot_draws_every_value_that_is_written(run, monkeypatch, tmp_path):
    drawn, summary = [], deviates.plots.summary
    monkeypatch.setattr(deviates.plots, "summary", lambda h: drawn.append(h) or summary(h))
    assert run("sample 4e4 --seed 1 --mean 170 --std 8 -o z.csv --plot z.png") == (0, b"", "")
    assert (tmp_path / "z.png").read_bytes().startswith(b"\x89PNG")
    expected = deviates.diagnostics.Histogram(170, 8)
    expected.add(np.loadtxt("z.csv"))
    assert np.array_equal(drawn[0].counts, expected.counts)


def test_a_named_pipe_gets_the_format_of_its_suffix(run):
    os.mkfifo("z.bin")
    with os.fdopen(os.open("z.bin", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        assert run("sample 3 --seed 1 -o z.bin") == (0, b"", "")
        assert pipe.read() == deviates.default_rng(1).standard_normal(3).tobytes()


def test_a_closed_standard_output_is_one_line(run, monkeypatch):
    monkeypatch.setattr(sys, "stdout", None)
    assert run("sample 3") == (2, b"", "deviates: standard output is closed; give -o FILE\n")


def test_the_reported_seed_repeats_the_run(run):
    _, output, messages = run("sample 3")
    assert run(f"sample 3 {re.search(r'--seed [0-9]+', messages)[0]}") == (0, output, "")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1.5", "whole number"),
        ("1,000", "whole number"),
        ("1e999999999", "whole number"),
        ("3 --std -1", "--std"),
        ("3 --mean nan", "finite"),
        ("3 --mean 1e6 --dtype float16", "finite float16"),
        ("3 --dtype int", "--dtype"),
        ("3 --method magic", "choose from box-muller"),
        ("3 --seed -1", "--seed"),
        ("3 --threads 0", "threads"),
        ("3 -o z.xlsx", "--format"),
        ("3 -o nowhere/z.npy", "no folder nowhere"),
        ("3 -o .", "directory"),
        ("3 --format u32 --std 2", "no --mean or --std"),
        ("3 --plot z.gif", ".png"),
        ("0 --plot z.png", "N above 0"),
        ("3 --format npy -o z.png --plot ./z.png", "would overwrite"),
        ("inf -o z.bin", "never ends"),
        ("1e18 -o z.npy", "are free"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(run, line, cause, tmp_path):
    status, output, messages = run(f"sample {line}")
    assert (status, output, messages.count("\n")) == (2, b"", 1)
    assert cause in messages
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("error", "status"), [(KeyboardInterrupt(), 130), (OSError("full"), 2)])
def test_a_failed_run_keeps_the_old_file(run, monkeypatch, tmp_path, error, status):
    def fail(*_):
        raise error

    (tmp_path / "z.npy").write_text("old")
    monkeypatch.setattr(sample, "encode", fail)
    assert run("sample 9 --seed 1 -o z.npy")[0] == status
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_writing_through_a_link_keeps_the_link_and_the_mode(run, tmp_path):
    target, link = tmp_path / "real.npy", tmp_path / "z.npy"
    target.touch(0o640)
    link.symlink_to(target)
    run("sample 9 --seed 1 -o z.npy")
    assert (link.is_symlink(), np.load(target).size, target.stat().st_mode & 0o777) == (
        True,
        9,
        0o640,
    )


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_is_not_lost_in_a_callback_from_the_compiler(tmp_path, stop):
    script = f"""
import ctypes, pathlib, signal
from deviates.cli._destination import opened
signal.signal(signal.SIGINT, signal.default_int_handler)
with opened(pathlib.Path("z.csv")):
    ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal({stop:d}))()
"""
    status = subprocess.call([sys.executable, "-c", script], cwd=tmp_path)
    assert (status, list(tmp_path.iterdir())) == (128 + stop, [])


def test_a_killed_run_leaves_no_partial_file(tmp_path):
    with subprocess.Popen([*COMMAND, "1e8", "--seed", "1", "-o", tmp_path / "z.csv"]) as process:
        while process.poll() is None and not list(tmp_path.glob(".*/z.csv")):
            time.sleep(0.02)
        process.terminate()
    assert (process.returncode, list(tmp_path.iterdir())) == (128 + signal.SIGTERM, [])


def test_a_closed_pipe_ends_it_quietly():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "inf", "--seed", "1"], **pipes) as process:
        assert float(process.stdout.readline()) == deviates.default_rng(1).standard_normal()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_a_terminal_gets_a_progress_bar(tmp_path):
    screen, terminal = os.openpty()
    line = [*COMMAND, "2e6", "--seed", "1", "-o", tmp_path / "z.npy"]
    subprocess.run(line, stderr=terminal, env={**os.environ, "TERM": "xterm"}, check=True)
    assert b"Sampling" in os.read(screen, 1 << 16)
    os.close(screen), os.close(terminal)


def test_ctrl_c_gives_the_terminal_its_cursor_back(tmp_path):
    script = """
import pathlib, signal
from deviates._progress import progress_bar
from deviates.cli._destination import opened
signal.signal(signal.SIGINT, signal.default_int_handler)
with opened(pathlib.Path("z.csv")), progress_bar("Sampling", 1, shown=True):
    signal.raise_signal(signal.SIGINT)
"""
    screen, terminal = os.openpty()
    line, env = [sys.executable, "-c", script], {**os.environ, "TERM": "xterm"}
    assert subprocess.call(line, stderr=terminal, env=env, cwd=tmp_path) == 128 + signal.SIGINT
    assert re.findall(rb"\x1b\[\?25([lh])", os.read(screen, 1 << 16)) == [b"l", b"h"]
    os.close(screen), os.close(terminal)


def test_bench_lists_every_method_beside_numpy(run):
    status, output, _ = run("bench")
    assert status == 0
    for name in "NumPy", "box-muller", "polar", "ziggurat", "inverse":
        assert re.search(rf"{name}\W+[0-9.]+\W+[0-9.]+x", output.decode())


def test_a_read_only_folder_is_named(run, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # The tests may run as root.
    status, _, messages = run("sample 3 -o z.npy")
    assert (status, "is read-only" in messages) == (2, True)
