import sys
from pathlib import Path

import pytest

from deviates.cli import main

PRODUCT = ["x ~ uniform(0,1)", "y ~ uniform(0,1)", "u = x*y"]


@pytest.fixture
def derive(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def derive(*arguments):
        monkeypatch.setattr(sys, "argv", ["deviates", "derive", *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    return derive


def test_it_prints_text_or_latex(derive):
    status, text, messages = derive(*PRODUCT)
    assert (status, messages) == (0, "")
    assert "f(u) = -log(u)  for 0 < u < 1" in text
    assert r"- \ln{\left(u \right)}" in derive(*PRODUCT, "--latex")[1]
    assert "f(u) = Integral(" in derive(*PRODUCT, "--time-limit", "0")[1]


def test_it_draws_a_picture(derive):
    assert derive(*PRODUCT, "--plot", "u.png")[0] == 0
    assert Path("u.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["x ~ normal", "u = max(x, 0)"], "point mass"),
        (["x ~ normal", "u = open('made', 'w')"], "open is not a known function"),
        (["x ~ normal", "u = __import__('os').mkdir('made')"], "cannot read"),
        (["x ~ normal(0, s)", "u = x", "--plot", "u.png"], '"s := 1"'),
        ([*PRODUCT, "--plot", "u.txt"], ".png"),
    ],
)
def test_bad_input_gives_one_line_and_leaves_no_file(derive, arguments, message):
    status, _, messages = derive(*arguments)
    assert (status, messages.count("\n")) == (2, 1)
    assert message in messages
    assert not list(Path().iterdir())
