"""Seeds, saved states, and the ways of keeping or separating streams."""

import copy
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import deviates
from deviates.random import PhiloxPCG64

FIXTURES = Path(__file__).parents[1] / "fixtures"


def future(rng):
    """What our samplers, NumPy's and a child give next."""
    return [rng.standard_normal(), int(rng.integers(2**32)), rng.spawn(1)[0].standard_normal()]


def used():
    rng = deviates.default_rng([1, 2**70], method="polar", threads=3).spawn(2)[1]
    rng = deviates.default_rng(rng.bit_generator.advance(2**100), threads=3)
    future(rng)
    return rng


def all_differ(*futures):
    return all(len(set(column)) == len(futures) for column in zip(*futures, strict=True))


def through_json(rng):
    fresh = deviates.default_rng(threads=3)
    fresh.bit_generator.state = json.loads(json.dumps(rng.bit_generator.state))
    return fresh


@pytest.mark.parametrize(
    "clone", [copy.deepcopy, lambda rng: pickle.loads(pickle.dumps(rng)), through_json]
)
def test_a_copy_is_a_whole_checkpoint(clone):
    rng = used()
    twin = clone(rng)
    assert (type(twin), twin.method, twin.threads) == (deviates.Generator, "polar", 3)
    assert future(twin) == future(rng)


def test_what_format_1_stored_still_opens():
    stored = json.loads((FIXTURES / "format_1.json").read_text())
    rng = deviates.default_rng()
    rng.bit_generator.state = stored["state"]
    assert future(rng) == stored["future"]
    assert future(pickle.loads((FIXTURES / "format_1.pickle").read_bytes())) == stored["future"]
    assert future(used()) == stored["future"]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda s: s["deviates"].update(version=2), "upgrade deviates"),
        (lambda s: s.pop("deviates"), "not saved by deviates"),
        (lambda s: s["deviates"].pop("key"), "no entry 'key'"),
        (lambda s: s["deviates"].update(key=1.5e18), "key must be an integer"),
        (lambda s: s["deviates"].update(position=2**63), "position must be"),
        (lambda s: s["deviates"].update(method="magic"), "no method 'magic'"),
        (lambda s: s["deviates"]["seed_sequence"].update(entropy=None), "entropy"),
        (lambda s: s["deviates"]["seed_sequence"].update(spawn_key=[-1]), "damaged"),
        (lambda s: s["state"].update(inc=-1), "inc must be"),
        (lambda s: s.update(bit_generator="SFC64"), "is for 'SFC64'"),
        (lambda s: s.update(deviates=7), "damaged"),
    ],
)
def test_a_damaged_or_newer_state_is_refused_whole(damage, message):
    rng, state = deviates.default_rng(0), used().bit_generator.state
    damage(state)
    with pytest.raises(ValueError, match=message):
        rng.bit_generator.state = state
    assert future(rng) == future(deviates.default_rng(0))


def test_the_pickle_hooks_fit_each_other():
    rng = deviates.default_rng(0)
    rng.bit_generator.__setstate__(used().bit_generator.__getstate__())
    assert future(rng) == future(used())


def test_seeds_are_whatever_numpy_takes():
    same = [5, np.uint8(5), [5], np.array([5]), np.random.SeedSequence(5), PhiloxPCG64(5)]
    assert len({tuple(future(deviates.default_rng(seed))) for seed in same}) == 1
    assert all_differ(*(future(deviates.default_rng(seed)) for seed in (None, None, 5, 2**200)))
    for seed, error in [(-1, ValueError), (1.5, TypeError), ("five", TypeError)]:
        with pytest.raises(error):
            deviates.default_rng(seed)


@given(st.integers(0, 2**200), st.lists(st.integers(0, 2**40), max_size=3), st.integers(4, 9))
def test_a_stream_is_named_by_three_words_of_its_seed_sequence(entropy, spawn_key, pool_size):
    class Subclass(np.random.SeedSequence):
        pass

    for kind in np.random.SeedSequence, Subclass:
        seeds = kind(entropy, spawn_key=spawn_key, pool_size=pool_size)
        low, high, salt = seeds.generate_state(3).tolist()
        state = PhiloxPCG64(seeds).state["deviates"]
        assert (state["key"], state["salt"]) == (high * 2**32 + low, salt)


def test_our_generators_are_kept_and_others_give_a_seed():
    rng = deviates.default_rng(0, method="polar")
    assert deviates.default_rng(rng) is rng
    deviates.default_rng(rng, threads=2).standard_normal(3)
    assert rng.position == 3
    with pytest.raises(ValueError, match="conflicts"):
        deviates.default_rng(rng, method="inverse")

    numpy = np.random.default_rng(0)
    sources = [numpy, numpy, np.random.PCG64(0).jumped(), np.random.RandomState(0)]
    assert all_differ(*(future(deviates.default_rng(source)) for source in sources))


@pytest.mark.parametrize(
    ("options", "message"),
    [({"method": "boxmuller"}, "choose from box-muller"), ({"threads": 0}, "threads must be")],
)
def test_bad_options_are_named_and_leave_a_source_unused(options, message):
    source = np.random.default_rng(0)
    with pytest.raises(ValueError, match=message):
        deviates.default_rng(source, **options)
    assert source.random() == np.random.default_rng(0).random()


def test_setting_position_also_places_numpys_methods():
    def from_position(position):
        rng = deviates.default_rng(0)
        rng.integers(9, size=position + 1)
        rng.position = position
        return future(rng)[:2]

    assert from_position(0) == future(deviates.default_rng(0))[:2]
    assert all_differ(from_position(0), from_position(1), from_position(2))


def test_the_stream_has_an_end():
    rng = deviates.default_rng(0)
    rng.position = 2**63 - 3
    for size in 3, 10**6:
        with pytest.raises(ValueError, match="end of the stream"):
            rng.standard_normal(size)
    for position, error in [(2**63, ValueError), (-1, ValueError), (1.0, TypeError)]:
        with pytest.raises(error):
            rng.position = position
    assert rng.position == 2**63 - 3
    rng.standard_normal(2)
    with pytest.raises(ValueError, match="end of the stream"):
        rng.standard_normal()


def test_children_and_jumps_are_independent_and_keep_their_options():
    rng = used()
    children = rng.spawn(2) + rng.spawn(1)
    jumps = [deviates.default_rng(rng.bit_generator.jumped(n)) for n in (1, 2, 2**64)]
    assert {(child.method, child.threads) for child in children} == {("polar", 3)}
    assert {jump.method for jump in jumps} == {"polar"}
    assert all_differ(*map(future, [rng, *children, *jumps]))


@given(st.integers(1, 2**70), st.integers(1, 2**70))
def test_jumps_add_up(first, second):
    bits = PhiloxPCG64(0)
    assert bits.jumped(first).jumped(second).state == bits.jumped(first + second).state


@given(st.integers(-(2**130), 2**130), st.integers(-(2**130), 2**130))
def test_advances_add_up(first, second):
    stepwise = PhiloxPCG64(0).advance(first).advance(second)
    assert stepwise.state == PhiloxPCG64(0).advance(first + second).state


def test_advance_skips_values_of_both_engines():
    rng, skipped = deviates.default_rng(0), deviates.default_rng(0)
    rng.standard_normal(1001), rng.bit_generator.random_raw(1001)
    skipped.bit_generator.advance(1001)
    assert future(skipped) == future(rng)
    far = [deviates.default_rng(PhiloxPCG64(0).advance(n)) for n in (0, 2**63, 2**64, 2**127)]
    assert all_differ(*(future(rng)[:2] for rng in far))
