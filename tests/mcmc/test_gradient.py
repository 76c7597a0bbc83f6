import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deviates.mcmc._gradient import check_gradient, evaluate

# Log densities of one coordinate, with their slopes.
SHAPES = {
    "normal": (lambda u: -0.5 * u * u, lambda u: -u),
    "cauchy": (lambda u: -np.log1p(u * u), lambda u: -2 * u / (1 + u * u)),
    "laplace": (lambda u: -abs(u), lambda u: -np.sign(u)),
    "logistic": (lambda u: -u - 2 * np.logaddexp(0, -u), lambda u: -np.tanh(u / 2)),
    "gamma": (lambda u: 2 * np.log(u + 3) - u, lambda u: 2 / (u + 3) - 1),
    "plateau": (lambda u: -(np.maximum(abs(u) - 1, 0) ** 2), lambda u: 2 * (np.clip(u, -1, 1) - u)),
}


def density(shape, scales, offset=0.0, wrong=1.0):
    value, slope = SHAPES[shape]

    def logp_and_grad(x, grad):
        with np.errstate(all="ignore"):
            grad[:] = slope(x / scales) / scales
            grad[-1] *= wrong
            return offset + value(x / scales).sum()

    return logp_and_grad


@settings(max_examples=400, deadline=None, derandomize=True)
@given(
    st.sampled_from(list(SHAPES)),
    st.lists(st.integers(-9, 9), min_size=1, max_size=3),
    st.sampled_from([0, 1, -2.5, 30]),
    st.sampled_from([0, -1e4, -1e12]),
)
def test_a_right_gradient_passes_at_any_scale(shape, exponents, start, offset):
    scales = 10.0 ** np.array(exponents)
    assert check_gradient(density(shape, scales, offset), start * scales) is None


@pytest.mark.parametrize("shape", ["normal", "cauchy", "laplace", "logistic", "gamma"])
@pytest.mark.parametrize("scale", [1e-6, 1, 1e4])
@pytest.mark.parametrize("wrong", [-1, 0, 2, 1.05])
def test_a_wrong_gradient_is_caught_even_from_the_mode(shape, scale, wrong):
    with pytest.raises(ValueError, match=r"grad\[2\] = "):
        check_gradient(density(shape, np.full(3, scale), wrong=wrong), np.zeros(3))


def test_a_density_computed_in_float32_passes():
    def rounded(x, grad):
        grad[:] = -x
        return float(np.float32(-100 - 0.5 * x @ x))

    assert check_gradient(rounded, np.linspace(-1, 1, 51)) is None


def test_a_start_is_refused_where_the_gradient_is_not_finite():
    with pytest.raises(ValueError, match=r"grad\[1\] at x0 is nan"):
        evaluate(density("normal", np.ones(2), wrong=np.nan), np.zeros(2), "x0")


def test_a_density_may_not_change_x():
    def shifting(x, grad):
        x -= 1
        return 0.0

    with pytest.raises(ValueError, match="must not change x"):
        evaluate(shifting, np.zeros(2), "x0")
