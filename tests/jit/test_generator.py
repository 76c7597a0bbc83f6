"""A generator in compiled code must do just what it does when the same code runs in Python."""

import gc
import inspect
import pickle
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import njit
from numba.core.datamodel import default_manager
from numba.core.errors import TypingError
from numba.experimental import jitclass
from numpy.testing import assert_array_equal

from deviates import Generator, default_rng
from deviates.jit import _draw, _type
from deviates.jit._draw import LAWS

CALLS = {
    "random": "",
    "uniform": "-1, 0.1,",
    "standard_normal": "",
    "normal": "0.1, scale=3.3,",
    "truncated_normal": "0.1, low=0.7, high=0.70001,",
    "lognormal": "sigma=0.3,",
    "standard_exponential": "method='inv',",
    "exponential": "0.1,",
    "rayleigh": "0.1,",
    "standard_gamma": "0.4,",
    "gamma": "2.5, 0.1,",
    "chisquare": "3,",
    "standard_t": "df=5,",
}
allow_reflected_lists = pytest.mark.filterwarnings("ignore::numba.NumbaPendingDeprecationWarning")


def function(call, arguments="rng"):
    return eval(f"lambda {arguments}: {call}", {"np": np})


def assert_same(compiled, *arguments, seed=1, method=None):
    ours, python = default_rng(seed, method=method), default_rng(seed, method=method)
    result = compiled(ours, *arguments)
    assert_array_equal(result, compiled.py_func(python, *arguments))
    assert ours.bit_generator.state == python.bit_generator.state
    return result


@njit
def normals(rng, count):
    return [rng.standard_normal() for _ in range(count)]


def test_every_method_that_we_override_is_covered():
    own = {
        name
        for name, _ in inspect.getmembers(Generator, inspect.isfunction)
        if not name.startswith("_")
    }
    assert own - {"spawn", "multivariate_normal", "take_key"} == set(CALLS) == set(LAWS)


@pytest.mark.parametrize(
    ("name", "dtype"),
    # In float32, one law for each way of rounding.
    [(name, "float64") for name in CALLS]
    + [(name, "float32") for name in ("uniform", "lognormal", "gamma", "truncated_normal")],
)
def test_each_law_gives_pythons_values(name, dtype):
    call = f"rng.{name}({CALLS[name]} dtype=np.{dtype}, size=size)"
    compiled, rng = njit(function(call, "rng, size=None")), default_rng(1)
    # A run of scalar draws is made singly at first, and then ahead in bulk.
    values = [compiled(rng) for _ in range(1300)]
    assert values == compiled.py_func(default_rng(1), 1300).tolist()
    assert rng.position == 1300


@pytest.mark.parametrize(
    "call", ["rng.gamma(2.5, 0.1, size)", "rng.uniform(-1, 0.1, size, dtype=np.float32)"]
)
def test_an_array_spans_several_windows(call):
    compiled = njit(function(call, "rng, size"))
    ours, python = default_rng(1), default_rng(1)
    for size in (1, 1300, 3):
        assert_array_equal(compiled(ours, size), compiled.py_func(python, size), strict=True)


@njit
def changing_shapes(rng, shapes):
    return [(rng.gamma(a, 0.1), rng.chisquare(a), rng.standard_t(a)) for a in shapes]


@pytest.mark.parametrize("start", [0, 2**61 - 500, 2**63 - 1300])
def test_shapes_that_change_with_every_draw(start):
    shapes = np.append(10 ** np.random.default_rng(0).uniform(-1, 1, 400), [1e20, np.inf, np.nan])
    ours, python = default_rng(1), default_rng(1)
    ours.position = python.position = start
    assert_array_equal(changing_shapes(ours, shapes), changing_shapes.py_func(python, shapes))


def test_the_quick_acceptance_of_a_lone_gamma_changes_no_value():
    shapes = 10 ** np.random.default_rng(0).uniform(-2, 2, 100_000)
    shapes[::10] **= 12
    drawn = np.array(changing_shapes(default_rng(1), shapes))[:, 0]
    assert_array_equal(drawn, default_rng(1).gamma(np.repeat(shapes, 3), 0.1)[::3])


@njit
def scaled_singles(rng):
    return [rng.normal(0.1, 3.3, dtype=np.float32) for _ in range(300)]


@pytest.mark.parametrize("method", ["box-muller", "polar", "ziggurat", "inverse"])
def test_one_compiled_function_serves_every_method(method):
    assert_same(normals, 2000, method=method)


@pytest.mark.parametrize("method", ["box-muller", "polar"])
def test_float32_is_scaled_as_in_python_whether_native_or_rounded(method):
    assert_same(scaled_singles, method=method)


@njit
def follow(rng, script):
    values = []
    for action, count in script:
        for i in range(count):
            if action == 0:
                values.append(rng.standard_normal())
            elif action == 1:
                values.append(rng.normal(i, 2) + rng.random() + rng.logistic())
            elif action == 2:
                values.append(rng.gamma(2.5, i))
            elif action == 3:
                values.append(rng.standard_gamma(0.5 + i // 7))
            elif action == 4:
                values.append(rng.standard_normal(i + 1)[i // 2])
            else:
                values.append(rng.standard_t(1.0 + i) + rng.truncated_normal(i, low=20.0))
    return values


@settings(max_examples=30)
@given(
    st.lists(st.tuples(st.integers(0, 5), st.integers(1, 60), st.integers(-600, 600)), max_size=9)
)
def test_any_mix_of_compiled_draws_python_draws_and_skips(steps):
    ours, python = default_rng(3), default_rng(3)
    for action, count, skip in steps:
        script = np.array([[action, count], [0, 3]])
        assert follow(ours, script) == follow.py_func(python, script)
        assert ours.standard_normal() == python.standard_normal()
        ours.position = python.position = max(python.position + skip, 0)


@pytest.mark.parametrize(
    "call",
    [
        "rng.normal(size=(2, 3, 4))",
        "rng.normal(1, 2, (np.int32(2), 3))",
        "rng.normal(size=())",
        "rng.normal(size=0)",
        "rng.standard_normal(None, np.dtype('float32'))",
        "rng.standard_normal(5, np.empty(1, np.float32).dtype)",
        "rng.standard_normal(out=np.zeros(9, np.float32))",
        "rng.standard_normal((2, 3), out=np.zeros((2, 3)))",
        "rng.standard_normal(out=np.zeros((20, 30)).T)",
        "rng.standard_normal(out=np.zeros((6, 8))[::-2, 1::3])",
        "rng.take_key()",
        "(rng.random(), rng.position)",
        "(rng.laplace(), rng.random(), rng.standard_cauchy())",
    ],
)
def test_forms_of_call(call):
    assert_same(njit(function(call)))


def test_out_is_filled_in_place_and_returned():
    fill, whole = njit(lambda rng, out: rng.random(out=out)), np.zeros(10)
    assert np.shares_memory(fill(default_rng(1), whole[::2]), whole)
    assert_array_equal(whole.reshape(5, 2).T, [default_rng(1).random(5), np.zeros(5)])


def test_defaults_of_the_users_function_pass_through():
    assert_same(njit(lambda rng, scale=2, size=None: rng.exponential(scale, size)))


def test_the_callers_fastmath_changes_no_value():
    assert_same(njit(function("[rng.normal(0.1, 3.3) for _ in range(99)]"), fastmath=True))


def test_one_function_keeps_our_generator_and_numpys_apart():
    for module in (np.random.default_rng, default_rng, np.random.default_rng):
        assert normals(module(1), 5) == module(1).standard_normal(5).tolist()
    for_numpy = njit((numba.typeof(np.random.default_rng()),))(lambda rng: rng.random())
    with pytest.raises(TypeError, match=r"deviates\.Generator"):
        for_numpy(default_rng(1))


@allow_reflected_lists
@pytest.mark.parametrize("container", [tuple, list, numba.typed.List])
def test_generators_in_containers_and_nested_calls(container):
    last = njit(lambda rngs: normals(rngs[0], 9) + normals(rngs[1], 9) + normals(rngs[2], 9))
    rng, other = default_rng(1), default_rng(2, method="polar")
    ours, theirs = default_rng(1).standard_normal(18), default_rng(2, method="polar").normal(size=9)
    assert last(container([rng, other, rng])) == [*ours[:9], *theirs, *ours[9:]]


@allow_reflected_lists
def test_a_list_that_mixes_ours_with_numpys_is_refused():
    with pytest.raises(TypeError, match="heterogeneous"):
        njit(lambda rngs: rngs[1].random())([np.random.default_rng(1), default_rng(1)])


def test_a_generator_comes_back_as_itself_and_is_not_leaked():
    rng, same = default_rng(1), njit(lambda rng: (rng, rng.random())[0])
    assert same(rng) is rng
    memory = weakref.ref(rng._bits._lookahead.windows)
    del rng
    gc.collect()
    assert memory() is None


def test_a_generator_that_compiled_code_holds_lives_on_and_sees_new_states():
    @jitclass([("rng", numba.typeof(default_rng()))])
    class Holder:
        def __init__(self, rng):
            self.rng = rng

        def draw(self):
            return normals(self.rng, 50)

    holder = Holder(default_rng(1))
    gc.collect()
    assert holder.draw() == default_rng(1).standard_normal(50).tolist()
    for other in (default_rng(2), default_rng(2, method="inverse")):
        holder.rng.bit_generator.state = other.bit_generator.state
        assert holder.draw() == other.standard_normal(50).tolist()


def test_a_copy_made_between_compiled_calls_goes_on_alike():
    normals(rng := default_rng(1), 20)
    copy = pickle.loads(pickle.dumps(rng))
    assert normals(copy, 20) == normals(rng, 20)


def test_threads_that_hold_the_gil_share_a_generator_without_loss():
    rng = default_rng(1)
    with ThreadPoolExecutor(4) as pool:
        drawn = np.concatenate(list(pool.map(lambda _: normals(rng, 77), range(40))))
    assert_array_equal(np.sort(drawn), np.sort(default_rng(1).standard_normal(len(drawn))))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("rng.normal(0, -1)", "scale must be 0 or more"),
        ("rng.normal(0, -1, 5)", "scale must be 0 or more"),
        ("rng.truncated_normal(low=1, high=1)", "low must be below high"),
        ("rng.random(-1)", "negative dimensions"),
        ("rng.random(3, out=np.empty(4))", "size must match out.shape"),
        ("rng.standard_exponential(method='x')", "method must be"),
    ],
)
def test_a_refused_draw_leaves_the_position_after_the_draws_before_it(call, message):
    rng = default_rng(1)
    with pytest.raises(ValueError, match=message):
        njit(function(f"(rng.random(), {call})"))(rng)
    assert rng.position == 1


def test_an_error_can_be_caught_in_compiled_code():
    @njit
    def forgiving(rng):
        total = 0.0
        for scale in range(-50, 50):
            try:
                total += rng.normal(0, scale)
            except Exception:
                total += 1
        return total

    assert_same(forgiving)
    references = sys.getrefcount(rng := default_rng(1))
    forgiving(rng)
    assert sys.getrefcount(rng) >= references


def test_the_end_of_the_stream_is_an_error():
    ours, python = default_rng(1), default_rng(1)
    ours.position = python.position = 2**63 - 41
    assert normals(ours, 40) == python.standard_normal(40).tolist()
    with pytest.raises(ValueError, match="end of the stream"):
        normals(ours, 1)
    assert ours.position == 2**63 - 1


def test_an_interrupt_while_a_window_opens_comes_through(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    rng = default_rng(1)
    with monkeypatch.context() as patch:
        patch.setattr(_draw, "open_window", interrupt)
        with pytest.raises(KeyboardInterrupt):
            normals(rng, 1)
    assert normals(rng, 1) == [default_rng(1).standard_normal()]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("rng.normal(np.zeros(3))", "loc must be one real number"),
        ("rng.normal(size=1e3)", "size must be an integer"),
        ("rng.normal(sigma=1)", "unexpected keyword argument 'sigma'"),
        ("rng.gamma()", "missing a required argument: 'shape'"),
        ("rng.normal(dtype=np.complex128)", "dtype must be np.float64 or np.float32"),
        ("rng.random(dtype=np.float32, out=np.empty(2))", "conflicts with out"),
        ("rng.multivariate_normal(np.zeros(1), np.eye(1))", "call it in Python"),
        ("rng.choice(3)", "Unknown attribute 'choice'"),
    ],
)
def test_what_cannot_be_compiled_says_why(call, message):
    with pytest.raises(TypingError, match=message):
        njit(function(call))(default_rng(1))


def test_position_cannot_be_set():
    @njit
    def skip(rng):
        rng.position = 3

    with pytest.raises(TypingError, match="set it in Python"):
        skip(default_rng(1))


def test_a_loop_counts_no_references():
    """Each count is an atomic operation, which costs ten times the draw."""

    @njit
    def step(rng, x, scale):
        x[0] += rng.normal(0.0, scale)

    step(default_rng(1), np.zeros(1), 1.0)
    body = step.inspect_llvm(step.signatures[0]).partition("define")[2].partition("\n}")[0]
    assert "fadd" in body
    assert "NRT_incref" not in body


def test_the_dispatcher_finds_our_type_without_running_python():
    """Through `_numba_type_`. Numba's other way costs microseconds a call."""
    normals(rng := default_rng(1), 1)
    called, before = [], sys.getprofile()
    sys.setprofile(lambda frame, *_: called.append(frame.f_code.co_name))
    normals(rng, 1)
    sys.setprofile(before)
    assert "windows_of" in called
    assert "typeof" not in called


def test_our_type_has_every_member_of_numpys():
    theirs = default_manager[numba.typeof(np.random.default_rng())]
    assert theirs._fields == _type._NUMPY_MEMBERS


def test_a_users_disk_cache_works_after_a_plain_import(tmp_path):
    (tmp_path / "user.py").write_text("""
import numba, deviates

@numba.njit(cache=True)
def draw(rng):
    return deviates.special.ndtr(deviates.jit.sin(1e22 * rng.random()))

assert draw(deviates.default_rng(1)) == draw.py_func(deviates.default_rng(1))
print(len(draw.stats.cache_hits))
""")
    command = [sys.executable, "-W", "error", "user.py"]
    runs = [subprocess.check_output(command, cwd=tmp_path, timeout=300) for _ in range(2)]
    assert [int(output) for output in runs] == [0, 1]
