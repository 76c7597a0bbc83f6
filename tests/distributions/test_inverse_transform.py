import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.interpolate import interp1d
from scipy.special import expit, i0, ndtr, ndtri

from deviates import InverseTransform, default_rng
from deviates.qmc import Sobol

TAIL = np.logspace(-16, -1, 500)
U = np.concatenate([np.random.default_rng(0).random(20_000), TAIL, 1 - TAIL])
NORMAL = InverseTransform(stats.norm())


def u_error(law, cdf):
    """The error in u, less what a step of four floats in x accounts for."""
    x = law.ppf(U)
    step = 4 * np.spacing(np.abs(x))
    return np.maximum(cdf(x - step) - U, U - cdf(x + step)).max()


def two_modes(x):
    return 0.7 * ndtr(x) + 0.3 * ndtr(x - 20)


def unscaled(pdf):
    return {"pdf": pdf, "support": (0, np.inf), "normalize": True}


class OnlyDensity(stats.rv_continuous):
    def _pdf(self, x):
        return 2 * x


@pytest.mark.parametrize("form", ["dist", "cdf", "pdf", "ppf"])
@pytest.mark.parametrize(
    "dist",
    [
        stats.norm(),
        stats.norm(1000, 0.1),
        stats.norm(0, 1e-30),
        stats.norm(0, 1e30),
        stats.cauchy(),
        stats.pareto(0.2),
        stats.lognorm(3),
        stats.gamma(0.2),
        stats.dgamma(0.5),
        stats.beta(2, 0.6),
        stats.arcsine(-1, 2),
        stats.triang(0.3),
        stats.rv_histogram(([3, 0, 1, 5], [0, 0.1, 0.7, 1.1, 3]), density=False)(),
    ],
    ids=lambda dist: f"{dist.dist.name}{dist.args}",
)
def test_the_error_in_u_is_within_its_bound(dist, form):
    given = dist if form == "dist" else getattr(dist, form)
    assert u_error(InverseTransform(**{form: given}, support=dist.support()), dist.cdf) <= 1e-10


def test_the_measure_sees_a_small_error():
    assert u_error(NORMAL, lambda x: ndtr(x + 1e-9)) > 1e-10


@pytest.mark.parametrize(
    ("arguments", "cdf"),
    [
        ({"cdf": two_modes}, two_modes),
        ({"pdf": lambda x: 0.7 * stats.norm.pdf(x) + 0.3 * stats.norm.pdf(x - 20)}, two_modes),
        ({"dist": stats.Normal(mu=3)}, stats.norm(3).cdf),
        ({"dist": stats.truncate(stats.Normal(), 1, 2)}, stats.truncnorm(1, 2).cdf),
        ({"dist": stats.exp(stats.Normal())}, stats.lognorm(1).cdf),
        ({"dist": abs(stats.Normal())}, stats.halfnorm.cdf),
        ({"dist": stats.order_statistic(stats.Uniform(a=0, b=1), r=2, n=5)}, stats.beta(2, 4).cdf),
        ({"dist": stats.norm(1e9, 1e-3)}, stats.norm(1e9, 1e-3).cdf),
        ({"dist": OnlyDensity(a=0, b=1)}, np.square),
        # Functions of single floats, and formulas that overflow or are undefined somewhere.
        ({"cdf": lambda x: (1 + math.erf(x / math.sqrt(2))) / 2}, ndtr),
        ({"pdf": lambda x: math.exp(-x * x / 2), "normalize": True}, ndtr),
        ({"pdf": lambda x: 1, "support": (0, 1)}, stats.uniform.cdf),
        ({"pdf": lambda x: 2 if 0.1 < x < 0.6 else 0}, stats.uniform(0.1, 0.5).cdf),
        ({"pdf": lambda x: np.exp(x) / (1 + np.exp(x)) ** 2}, expit),
        ({"cdf": lambda x: 0.5 + 0.5 * x / np.sqrt(2 + x * x)}, stats.t(2).cdf),
        ({"cdf": lambda x: x - x * np.log(x), "support": (0, 1)}, lambda x: x - x * np.log(x)),
        ({"cdf": lambda x: ndtr(x) + 1e-13 * np.sin(1e9 * x)}, ndtr),
        (unscaled(lambda x: x**120 * np.exp(-x)), stats.gamma(121).cdf),
        # Truncation, in either tail.
        ({"dist": stats.norm(), "support": (8, 9), "normalize": True}, stats.truncnorm(8, 9).cdf),
        ({"cdf": ndtr, "support": (-9, -8), "normalize": True}, stats.truncnorm(-9, -8).cdf),
    ],
)
def test_laws_as_users_write_them(arguments, cdf):
    assert u_error(InverseTransform(**arguments), cdf) <= 1e-10


@pytest.mark.parametrize("law", [NORMAL, InverseTransform(pdf=stats.norm.pdf)])
def test_tails_are_followed_far_below_the_error_in_u(law):
    p = np.logspace(-13, -5, 200)
    assert_allclose(ndtr(law.ppf(p)), p, rtol=0.01)
    assert_allclose(ndtr(-law.ppf(1 - p)), p, rtol=0.01)
    assert 8 < -law.ppf(2.0**-54) < 9


@pytest.mark.parametrize("centre", 10 ** np.random.default_rng(0).uniform(-9, 9, 8))
def test_the_search_finds_a_peak_a_thousandth_as_wide_as_its_distance(centre):
    peak = stats.norm(centre, centre / 1000)
    law = InverseTransform(pdf=lambda x: peak.pdf(x) + 99 * stats.norm.pdf(x), normalize=True)
    assert u_error(law, lambda x: 0.01 * peak.cdf(x) + 0.99 * ndtr(x)) <= 1e-10


def test_a_density_may_be_infinite_on_a_stretch_too_short_to_matter():
    pdfs = lambda x: x**2 / (np.exp(x) - 1), lambda x: x**2 / np.expm1(x)
    laws = [InverseTransform(**unscaled(pdf)) for pdf in pdfs]
    assert_allclose(*(law.ppf([0.1, 0.5, 0.9]) for law in laws), rtol=1e-8)


def test_a_given_ppf_tells_the_support():
    assert InverseTransform(ppf=lambda u: -math.log1p(-u)).support == (0, np.inf)
    assert InverseTransform(ppf=np.sqrt).ppf([0, 1]).tolist() == [0, 1]


def test_a_jump_gives_its_exact_value():
    rain = InverseTransform(
        cdf=lambda x: np.where(x < 0, 0, 1 - 0.4 * np.exp(-x)), support=(0, np.inf)
    )
    assert_array_equal(rain.ppf([1e-9, 0.3, 0.59999]), 0)
    assert rain.ppf(0.8) == pytest.approx(np.log(2), abs=1e-9)
    counts = stats.binom(5, 0.3)
    assert_array_equal(InverseTransform(cdf=counts.cdf).ppf(U[:999]), counts.ppf(U[:999]))


@pytest.mark.parametrize("law", [NORMAL, InverseTransform(ppf=ndtri)])
def test_ppf_at_the_edges(law):
    u = np.array([[0, 1, np.nan], [-0.1, 1.1, np.inf]])
    assert_array_equal(law.ppf(u), [[-np.inf, np.inf, np.nan], [np.nan] * 3])
    assert isinstance(law.ppf(0.3), float)


@pytest.mark.parametrize("law", [NORMAL, InverseTransform(ppf=ndtri)])
@pytest.mark.parametrize("size", [None, 0, 7, (2, 3), 100_000])
def test_a_sample_is_the_quantile_of_the_generators_next_uniform(law, size):
    rng, twin = default_rng(1, threads=2), default_rng(1)
    assert_array_equal(law.sample(rng, size), law.ppf(twin.random(size)), strict=True)
    assert rng.position == twin.position
    assert_array_equal(law.sample([1], size), law.sample(default_rng(1), size), strict=True)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("order", ["C", "F"])
def test_out_is_filled_in_c_order(dtype, order):
    out = np.empty((300, 200), dtype, order)
    assert NORMAL.sample(1, out=out) is out
    assert_array_equal(out, NORMAL.sample(1, out.shape).astype(dtype))


def test_sobol_points_are_stratified():
    strata = np.floor(ndtr(NORMAL.sample(Sobol(1, seed=1), 256)) * 256)
    assert_array_equal(np.sort(strata), np.arange(256))
    assert np.isfinite(NORMAL.sample(Sobol(1, scramble=False), 4)).all()
    with pytest.raises(ValueError, match="d=2"):
        NORMAL.sample(Sobol(2, seed=1), 4)


@pytest.mark.parametrize("law", [NORMAL, InverseTransform(ppf=np.sqrt)])
def test_a_pickle_names_no_private_class(law):
    stored = pickle.dumps(law)
    assert b"_inversion" not in stored
    assert_array_equal(pickle.loads(stored).ppf([0, 0.3, 1]), law.ppf([0, 0.3, 1]))


def test_a_table_pickles_without_its_function():
    law = InverseTransform(cdf=lambda x: x * x, support=(0, 1))
    assert_array_equal(pickle.loads(pickle.dumps(law)).sample(1, 9), law.sample(1, 9))


@pytest.mark.parametrize("options", [{"size": -1}, {"size": 1.5}, {"dtype": int}, {"out": []}])
def test_a_refused_draw_leaves_the_position(options):
    with pytest.raises((TypeError, ValueError)):
        NORMAL.sample(rng := default_rng(1), **options)
    assert rng.position == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"cdf": two_modes, "support": (-10, 10)}, "to 0.7 .* mass is missing"),
        ({"cdf": lambda x: 0.7 * ndtr(x)}, "mass is missing"),
        ({"pdf": lambda x: 0.7 * stats.norm.pdf(x)}, "integrates to 0.7 .* mass is missing"),
        ({"pdf": stats.norm(1e9, 1e-3).pdf, "normalize": True}, "mass is missing"),
        ({"pdf": lambda x: np.exp(-x * x)}, "integrates to 1.772.*normalize=True"),
        ({"cdf": stats.norm.sf}, "cdf is decreasing"),
        ({"cdf": lambda x: x + np.sin(4 * np.pi * x) / 5, "support": (0, 1)}, "cdf is decreasing"),
        ({"cdf": lambda x: 1 - np.exp(-x), "normalize": True}, "no probability"),
        ({"cdf": lambda x: np.where(abs(x) < 0.1, np.nan, ndtr(x))}, "cdf gives nan"),
        ({"cdf": ndtr, "support": (8, 9), "normalize": True}, "too few digits"),
        ({"cdf": lambda x: ndtr(x).astype(np.float32)}, "too rough"),
        ({"pdf": lambda x: stats.norm.pdf(x).astype(np.float32)}, "too rough"),
        ({"pdf": np.sin, "support": (0, 4), "normalize": True}, "pdf is negative"),
        ({"pdf": lambda x: -1e-30 * np.cos(x), "support": (0, 4), "normalize": True}, "negative"),
        ({"pdf": lambda x: np.exp(-x), "normalize": True}, "no finite integral"),
        ({"pdf": lambda x: 1 / x, "support": (1, np.inf), "normalize": True}, "no finite integral"),
        ({"pdf": lambda x: 1 / x, "support": (0, 1), "normalize": True}, "too fast .* near x=0"),
        (
            {"pdf": lambda x: np.sqrt(x * x - 1), "support": (-2, 2), "normalize": True},
            "no finite n",
        ),
        # Formulas that leave the range of floats where there is mass.
        (unscaled(lambda x: x**140 * np.exp(-x)), "overflows at x=159.1"),
        (unscaled(lambda x: math.pow(x, 140) * math.exp(-x)), "overflows at x=159.1"),
        (unscaled(lambda x: x * np.exp(-(x * x + 625) / 2) * i0(25 * x)), "overflows at x=28"),
        (unscaled(lambda x: x**-2.5), "overflows at x=0"),
        (unscaled(lambda x: 1e-318 * np.exp(-x)), "underflows"),
        ({"cdf": interp1d([2, 3], [0.5, 1]), "support": (2, 3)}, "runs from 0.5 to 1"),
        ({"ppf": lambda u: -np.log(u)}, "ppf is decreasing"),
        ({"ppf": ndtri, "support": (0, 1)}, "not a number within the support"),
        ({"ppf": ndtri, "normalize": True}, "needs a cdf or a pdf"),
        ({"cdf": ndtr, "support": (1, 1)}, "low below high"),
        ({"dist": stats.norm(0, -1)}, "valid value for each parameter"),
    ],
)
def test_a_law_that_is_not_one_says_why(arguments, message):
    with pytest.raises(ValueError, match=message):
        InverseTransform(**arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "give one of .* got none"),
        ({"cdf": ndtr, "ppf": ndtri}, "got cdf and ppf"),
        ({"dist": ndtr}, "pass a function as cdf="),
        ({"dist": stats.gamma}, r"lacks its parameters; pass gamma\(a\)"),
        ({"dist": stats.Binomial(n=5, p=0.3)}, "continuous SciPy distribution"),
        ({"dist": stats.poisson(3)}, "continuous SciPy distribution"),
        ({"dist": stats.norm([0, 1])}, "one valid value for each parameter"),
        ({"pdf": "exp(-x)"}, "pdf must be a function"),
        ({"pdf": lambda x: None}, "one real number for each point"),
        ({"cdf": ndtr, "support": 1}, "support must be two numbers"),
    ],
)
def test_arguments_of_the_wrong_kind(arguments, message):
    with pytest.raises(TypeError, match=message):
        InverseTransform(**arguments)
