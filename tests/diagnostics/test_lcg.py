import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import deviates
from deviates.diagnostics import LCG, check


@pytest.mark.parametrize(("engine", "value"), [(LCG.minstd, 1043618065), (LCG.randu, 1623524161)])
def test_ten_thousandth_value(engine, value):
    assert engine().states(10_000)[-1] == value


@given(st.sampled_from([2, 2**31 - 1, 2**48, 2**61 - 1, 2**63, 2**64]), st.data())
def test_states_follow_the_closed_form_across_calls(m, data):
    a, c, seed = (data.draw(st.integers(least, m - 1)) for least in (1, 0, 1))
    engine = LCG(a, m, c, seed)
    states = [int(x) for n in (3, 0, 4) for x in engine.states(n)]
    assert states == [(a**k * seed + c * sum(a**j for j in range(k))) % m for k in range(1, 8)]


def test_uniforms_stay_below_one():
    assert LCG(1, 2**64, seed=2**64 - 1).random(1)[0] < 1


def test_neave_cuts_off_three_tails_and_swapping_each_pair_cures_the_sine():
    cosine, sine = LCG.neave().standard_normal(2_000_000).reshape(-1, 2).T
    assert -3.215 < sine.min() < -3.21
    assert 3.54 < sine.max() < 3.544
    assert cosine.min() > -3.6
    assert cosine.max() > 5
    u1, u2 = LCG.neave().random(2_000_000).reshape(-1, 2).T
    swapped = deviates.transforms.box_muller(u2, u1)[1]
    assert np.count_nonzero(abs(swapped) > 3.6) == pytest.approx(318, abs=4 * 318**0.5)


def test_every_pair_lies_on_one_spiral():
    z = LCG.neave().standard_normal(10_000).view(complex)
    np.testing.assert_allclose(z / abs(z), np.exp(2j * np.pi * 131 * np.exp(-(abs(z) ** 2) / 2)))


def test_the_smallest_state_gives_the_largest_radius():
    engine = LCG.randu(seed=pow(65539, -1, 2**31))
    assert np.hypot(*engine.standard_normal(2)) == pytest.approx(6.555, abs=1e-3)


def test_polar_suffers_less_and_inversion_looks_fine_one_value_at_a_time():
    def beyond(method):
        return np.count_nonzero(
            abs(LCG.neave().standard_normal(2_000_000, method=method)[1::2]) > 3.6
        )

    assert beyond("box-muller") == 0
    assert beyond("polar") > 100
    assert "chi-square" in check(LCG.neave().standard_normal(2_000_000, method="polar")).failures
    assert beyond("inverse") == pytest.approx(318, abs=4 * 318**0.5)
    assert (
        stats.kstest(LCG.neave().standard_normal(200_000, method="inverse"), "norm").pvalue > 1e-3
    )


def test_it_cannot_become_an_engine():
    for make in (deviates.default_rng, deviates.Generator, np.random.default_rng):
        with pytest.raises(TypeError):
            make(LCG.minstd())


def test_polar_on_an_engine_that_misses_the_disc_does_not_hang():
    with pytest.raises(ValueError, match="unit disc"):
        LCG(1, 1000).standard_normal(2, method="polar")


@pytest.mark.parametrize(
    ("arguments", "name"),
    [((3, 1), "modulus"), ((0, 8), "multiplier"), ((3, 8, 8), "increment"), ((3, 8, 0, 0), "seed")],
)
def test_bad_parameters(arguments, name):
    with pytest.raises(ValueError, match=f"{name} must be from"):
        LCG(*arguments)
