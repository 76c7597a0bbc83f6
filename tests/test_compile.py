import collections
import functools
import math
import types

import numpy as np
import pytest
from numba import float64, njit, typeof, vectorize
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.extending import overload, register_jitable

from deviates._compile import compile_function, prepare_args

RATE = 2.0


def value(function, *arguments):
    return compile_function(function, "f", *map(typeof, arguments)).function(*arguments)


def times_rate(x):
    return RATE * x


def calls_helper(x):
    return times_rate(x) + 1


@pytest.mark.parametrize("decorate", [lambda f: f, njit], ids=["plain", "jitted"])
def test_a_changed_global_of_a_helper_is_seen(decorate, monkeypatch):
    function = decorate(calls_helper)
    assert value(function, 1.0) == 3.0
    monkeypatch.setitem(globals(), "RATE", 5.0)
    assert value(function, 1.0) == 6.0


def test_fresh_lambdas_share_code_only_if_they_close_over_equal_values():
    def compiled(k):
        return compile_function(lambda x: x / k, "f", float64).function

    assert compiled(0.0) is compiled(0.0)
    assert (compiled(0.0)(1.0), compiled(-0.0)(1.0)) == (math.inf, -math.inf)


@pytest.mark.parametrize("size", [3, 200_000])
def test_an_array_changed_in_place_is_seen(size):
    def reader(table):
        return lambda i: table[i]

    table = np.zeros(size)
    assert value(reader(table), 1) == 0.0
    table[1] = 7.0
    assert value(reader(table), 1) == 7.0
    assert value(reader(np.zeros(size)), 1) == 0.0


def test_helpers_and_constants_are_found_through_a_module():
    model = types.ModuleType("model")
    model.scale, model.helper = 3.0, times_rate

    def function(x):
        return model.scale * model.helper(x)

    assert value(function, 1.0) == 6.0
    model.scale = 4.0
    assert value(function, 1.0) == 8.0


def test_defaults_are_part_of_the_meaning():
    assert [value(lambda x, k=k: k * x, 1.0) for k in (1.0, 2.0)] == [1.0, 2.0]


def factorial(n):
    return 1 if n < 2 else n * factorial(n - 1)


def test_a_function_may_call_itself():
    assert value(factorial, 5) == 120


def test_an_overload_is_used_and_not_the_python_body():
    def special(x):
        raise NotImplementedError

    overload(special)(lambda x: lambda x: x + 10)
    assert value(lambda x: special(x), 1.0) == 11.0


def overloaded(helper, **options):
    def stub(x):
        raise NotImplementedError

    overload(stub, **options)(lambda x: helper)
    return stub


@pytest.mark.parametrize(
    "decorate",
    [
        vectorize,
        vectorize(["float64(float64)"]),
        register_jitable,
        register_jitable(inline="always"),
        register_jitable(cache=True),
        overloaded,
        lambda helper: overloaded(helper, inline="always", jit_options={"fastmath": True}),
    ],
    ids=["vectorize", "signature", "jitable", "inlined", "cached", "overload", "options"],
)
def test_a_changed_global_is_seen_behind_a_decorator(decorate, monkeypatch):
    helper = decorate(lambda x: RATE * RATE * x)

    def function(x):
        return helper(x) + 1

    first = compile_function(function, "f", float64).function
    assert (first(1.0), value(helper, 1.0)) == (5.0, 4.0)
    with monkeypatch.context() as patch:
        patch.setitem(globals(), "RATE", 3.0)
        assert (value(function, 1.0), value(helper, 1.0)) == (10.0, 9.0)
    assert compile_function(function, "f", float64).function is first


def test_an_overload_that_calls_itself_is_refused_by_name():
    @register_jitable
    def countdown(n):
        return countdown(n - 1) if n else 0

    with pytest.raises(TypeError, match=r"Numba cannot compile f \(<lambda>"):
        value(lambda n: countdown(n), 3)


def test_registries_are_read_under_the_lock_that_keeps_other_threads_out(monkeypatch):
    locked = []
    for context in (cpu_target.typing_context, cpu_target.target_context):

        def refresh(original=context.refresh):
            locked.append(global_compiler_lock.is_locked())
            original()

        monkeypatch.setattr(context, "refresh", refresh)
    assert value(lambda x: x + 1, 1.0) == value(np.sqrt, 4.0) == 2.0
    assert set(locked) == {True}


def test_a_renewed_ufunc_keeps_its_signatures_and_takes_arrays():
    rounded = vectorize(["int64(float64)"])(lambda x: RATE * x)
    assert value(lambda x: rounded(x).sum(), np.array([0.75, 1.25])) == 3


def test_a_numpy_function_may_be_passed_as_it_is():
    assert value(np.mean, np.arange(4.0)) == 1.5


def test_a_plain_function_checks_its_indices():
    with pytest.raises(IndexError):
        value(lambda a: a[3], np.zeros(3))


def test_args_take_lists_named_tuples_and_functions():
    model = collections.namedtuple("model", "a b")(1.0, 2)
    args = prepare_args(([1.0, 5.0], model, times_rate)).values
    assert value(lambda table, m, f: f(table[1]) + m.b, *args) == 12.0


@pytest.mark.parametrize(
    ("args", "message"),
    [(0.5, r"args=\(value,\)"), ((1, {"a": 1}), r"args\[1\] is a dict"), (([1, [2]],), "list")],
)
def test_bad_args_are_named(args, message):
    with pytest.raises(TypeError, match=message):
        prepare_args(args)


SETTINGS = {"rate": 1.0}


def reads_dict(x):
    return SETTINGS["rate"] * x


def imports(x):
    import math

    return math.exp(x)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (reads_dict, "reads_dict.*SETTINGS"),
        (lambda x: reads_dict(x), "SETTINGS"),
        (lambda x: x[0], r"getitem\(float64"),
        (lambda x: undefined * x, "undefined"),  # noqa: F821
        (imports, "IMPORT_NAME"),
        (lambda x, t: x, r"takes \(x, t\), but is called with 1"),
        (functools.partial(times_rate), "def or lambda"),
        (0.2, "got 0.2"),
    ],
)
def test_the_error_is_short_and_names_the_function_and_the_cause(function, cause):
    with pytest.raises(TypeError, match=f"drift.*{cause}") as error:
        compile_function(function, "drift", float64)
    assert len(str(error.value)) < 400
    assert "\n" not in str(error.value)
