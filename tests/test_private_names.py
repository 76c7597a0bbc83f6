"""What we use of other libraries that they do not document, and what we take each name to mean.

When a test here fails after an upgrade, search `src/` for the names above it.
"""

import ast
import ctypes
import inspect
import pkgutil
import re
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path

import numba
import numpy as np
import pytest
import scipy
import typer
from llvmlite import ir
from numba import njit, types
from numba.core.registry import cpu_target
from numba.extending import intrinsic, overload

import deviates
from deviates._lanes import runtime

PRIVATE_PATH = re.compile(
    r"\._[^_]|^numba\.(core|np|parfors|cpython|cuda\.cudadrv)\.|^numba\.types\.(NumPy|Star|Bound)"
    r"|^dask\.(?!array(\.[A-Za-z_]+)?$|delayed|task_spec|tokenize|highlevelgraph|config)"
    r"|^sympy\.(core|logic|polys|printing|simplify|utilities|stats\.[a-z_]+)\."
)
PRIVATE_OPTION = re.compile(r"_[a-z]+|no_(cpython|cfunc)_wrapper")
GUARDED = []
SOURCES = [file.read_text("utf-8") for file in Path(deviates.__file__).parent.rglob("*.py")]


def guards(names, under=""):
    """Say which names a test is for. A name with no dot is an attribute, a hook or an option."""
    GUARDED.extend(under + name for name in names.split())
    return lambda test: test


def private_names(sources):
    """Private paths that the sources import or spell, and private names that none defines."""
    used, defined = set(), set(dir(inspect.FullArgSpec))  # Any named tuple's.
    for source in sources:
        nodes, paths = list(ast.walk(ast.parse(source))), {}
        for node in nodes:
            for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
                path = f"{getattr(node, 'module', None) or ''}.{alias.name}".lstrip(".")
                paths[alias.asname or alias.name] = path
        spelled = set(paths.values())
        for node in nodes:
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                defined.add(node.name)
            elif isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Store):
                defined.add(ast.unparse(node).rpartition(".")[2])
            elif isinstance(node, ast.Attribute):
                if path := paths.get(ast.unparse(node.value)):
                    spelled.add(f"{path}.{node.attr}")
                elif re.match("_[^_]", node.attr):
                    used.add(node.attr)
            elif isinstance(node, ast.keyword) and PRIVATE_OPTION.fullmatch(node.arg or ""):
                used.add(node.arg)
        used |= {x for x in spelled if PRIVATE_PATH.search(x) and not x.startswith("deviates")}
    return used - defined


def test_every_private_name_in_the_package_is_guarded_here():
    found = private_names(SOURCES)
    # The module of a listed name counts as listed, and so does an attribute of a listed object.
    listed = {*GUARDED, *(name.rpartition(".")[0] for name in GUARDED)}
    owners = {name: name.rpartition(".")[0] for name in found - listed}
    unlisted = sorted(name for name, owner in owners.items() if owner not in GUARDED)
    assert not unlisted, "use a public name, or add a test here of what this one means"


def test_the_search_finds_each_kind_of_private_name():
    source = """
import scipy._lib as lib, sympy as sp
from numba.core import cgutils
def _ours(x): return njit(_nrt=False)(cgutils.gep, sp.sin, x._theirs, x._ours, x.__name__)
"""
    assert private_names([source]) == {
        *("scipy._lib", "numba.core.cgutils", "numba.core.cgutils.gep", "_nrt", "_theirs")
    }


def pytest_generate_tests(metafunc):
    if "path" in metafunc.fixturenames:
        metafunc.parametrize("path", [name for name in GUARDED if "." in name])


def test_the_name_still_exists(path):
    pytest.importorskip(path.partition(".")[0])
    owner, _, name = path.rpartition(".")
    assert hasattr(pkgutil.resolve_name(owner), name)


def llvm_of(function, kind, **options):
    function = njit(function, **options)
    function.compile((kind,))
    return function.inspect_llvm(function.signatures[0])


# NumPy


@guards("numpy._core._multiarray_umath._UFUNC_API")
def test_entries_1_and_27_of_numpys_ufunc_table_make_a_ufunc_and_clear_float_errors():
    header = " ".join((Path(np.get_include()) / "numpy/__ufunc_api.h").read_text().split())
    macros = re.findall(r"#define (\w+) \\ ([^#]*?) \\ PyUFunc_API\[(\d+)\]", header)
    table = {int(number): (name, kind.count(",") + 1) for name, kind, number in macros}
    assert (table[1], table[27]) == (("PyUFunc_FromFuncAndData", 10), ("PyUFunc_clearfperr", 1))


@guards("_DATA _NDIM _DTYPE _SCALAR_TYPE")
def test_numpy_keeps_the_fields_of_an_array_and_of_a_dtype_where_we_read_them():
    def field(instance, offset, kind=ctypes.c_void_p):
        return kind.from_address(id(instance) + offset).value

    array = np.zeros((4, 5, 6), np.float32)[1:]
    assert field(array, runtime._DATA) == array.ctypes.data
    assert field(array, runtime._NDIM, ctypes.c_int32) == 3
    assert field(array, runtime._DTYPE) == id(array.dtype)
    assert field(array.dtype, runtime._SCALAR_TYPE) == id(np.float32)


@guards("MAGIC_PREFIX MAGIC_LEN", under="numpy.lib.format.")
def test_the_start_of_an_npy_file():
    assert (np.lib.format.MAGIC_PREFIX, np.lib.format.MAGIC_LEN) == (b"\x93NUMPY", 8)


@guards("generate_state")
def test_pcg64_seeds_itself_from_one_request_for_four_words():
    class Seeds(np.random.bit_generator.ISeedSequence):
        def generate_state(self, *request):
            requests.append(request)
            return np.arange(4, dtype=np.uint64)

    requests = []
    np.random.PCG64(Seeds())
    assert requests == [(4, np.uint64)]


@guards("state jumped")
def test_pcg64_owns_its_state_descriptor_and_a_jump_copies_a_subclasses_state():
    class Marked(np.random.PCG64):
        mark = None

        @property
        def state(self):
            return {**inherited.__get__(self), "mark": self.mark}

        @state.setter
        def state(self, saved):
            inherited.__set__(self, saved)
            self.mark = saved["mark"]

    inherited, bits = np.random.PCG64.__dict__["state"], Marked(1)
    bits.mark = "kept"
    assert bits.jumped().mark == "kept"
    assert bits.state.keys() == {"bit_generator", "state", "has_uint32", "uinteger", "mark"}


# Numba and llvmlite


@guards("numba.core.codegen.get_host_cpu_features numba.core.config.CPU_FEATURES")
def test_numba_compiles_for_the_features_that_we_read():
    from numba.core import codegen, config

    ours = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
    assert cpu_target.target_context.codegen().magic_tuple()[2] == ours
    assert re.fullmatch(r"([+-][^,]+,?)*", ours)


@guards("numba.core.compiler_lock.global_compiler_lock")
def test_the_compiler_lock_is_reentrant_and_keeps_other_threads_from_compiling():
    from numba.core.compiler_lock import global_compiler_lock

    function = njit(lambda: 1)
    other = threading.Thread(target=function)
    with global_compiler_lock:
        assert njit(lambda: 2)() == 2
        other.start()
        other.join(0.3)
        assert not function.signatures
    other.join()
    assert function.signatures


@guards("numba.core.registry.cpu_target numba.core.registry.cpu_target.typing_context")
@guards("numba.core.registry.cpu_target.target_context refresh resolve_value_type")
def test_the_typing_context_refuses_a_function_until_it_is_overloaded_and_refreshed():
    def function():
        pass

    with pytest.raises(ValueError, match="function"):
        cpu_target.typing_context.resolve_value_type(function)
    overload(function)(lambda: lambda: 1)
    cpu_target.typing_context.refresh()
    cpu_target.target_context.refresh()
    kind = cpu_target.typing_context.resolve_value_type(function)
    assert kind.get_call_type(cpu_target.typing_context, (), {}).return_type == types.literal(1)


@guards("numba.core.dispatcher.Dispatcher targetoptions locals compile overloads")
def test_a_dispatcher_keeps_its_options_and_compile_gives_the_bare_function():
    function = njit(lambda x: x + 1, fastmath=True, boundscheck=True, locals={"y": types.int8})
    assert isinstance(function, numba.core.dispatcher.Dispatcher)
    assert function.targetoptions.items() >= {"fastmath": True, "boundscheck": True}.items()
    assert function.locals == {"y": types.int8}
    bare = function.compile((types.int64,))
    assert (inspect.isbuiltin(bare), bare(1)) == (True, 2)
    result = function.overloads[types.int64,]
    assert result.library.get_function(result.fndesc.llvm_func_name)


@guards("numba.np.ufunc.dufunc.DUFunc _dispatcher _reduce_states")
def test_a_vectorised_function_tells_its_source_options_and_signatures():
    def source(x):
        return x

    function = numba.vectorize(["f8(f8)"], fastmath=True)(source)
    state, lazy = function._reduce_states(), numba.vectorize(source)._reduce_states()
    assert isinstance(function, numba.np.ufunc.dufunc.DUFunc)
    assert function._dispatcher.py_func is state["dispatcher"].py_func is source
    assert state["dispatcher"].targetoptions["fastmath"]
    assert (len(state["siglist"]), state["frozen"], lazy["frozen"]) == (1, True, False)


@guards("templates _overload_func _jit_options prefer_literal metadata")
def test_an_overload_tells_its_chooser_and_options():
    def function():
        pass

    def choose():
        return lambda: 1

    overload(function, {"fastmath": True}, prefer_literal=True, target="cpu")(choose)
    cpu_target.typing_context.refresh()
    [template] = cpu_target.typing_context.resolve_value_type(function).templates
    assert (template._overload_func, template.prefer_literal) == (choose, True)
    assert (template._jit_options["fastmath"], template.metadata) == (True, {"target": "cpu"})


@guards("NumbaError TypingError UnsupportedBytecodeError", under="numba.core.errors.")
def test_numbas_errors_have_the_kinds_and_the_layout_that_we_read():
    errors = numba.core.errors

    def imports():
        import math  # noqa: F401

    with pytest.raises(errors.UnsupportedBytecodeError):
        njit(imports)()
    with pytest.raises(errors.TypingError) as caught:
        njit(lambda: np.sqrt("text"))()
    assert isinstance(caught.value, errors.NumbaError)
    assert re.search(r"(?s)Failed in .*No implementation.*>>> sqrt.*\^", str(caught.value))


@guards("_nrt no_cpython_wrapper no_cfunc_wrapper")
def test_the_options_that_leave_out_reference_counts_and_wrappers():
    code = partial(llvm_of, lambda x: x, types.float64[::1])
    usual, bare = code(), code(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
    for mark in ("NRT_incref", "@_ZN7cpython", "@cfunc."):
        assert (mark, mark in usual, mark in bare) == (mark, True, False)


@guards("numba_exception_output")
def test_numba_marks_the_store_of_a_raise():
    def raises(x):
        if x:
            raise ValueError

    assert re.search("store .*!numba_exception_output", llvm_of(raises, types.int64))


@guards("__numba_parfor_gufunc expanded_tuple_var")
def test_numba_names_the_body_of_a_prange_loop_and_the_items_of_its_tuples():
    # tests/jit/test_threads.py runs such loops, in a process of its own.
    source = (Path(numba.__file__).parent / "parfors/parfor_lowering.py").read_text()
    assert '"__numba_parfor_gufunc' in source
    assert '"expanded_tuple_var' in source


@guards("numba.types.NumPyRandomGeneratorType _numba_type_")
def test_numbas_generator_has_three_members_and_a_class_may_name_its_own_type():
    kind = numba.typeof(np.random.default_rng(1))
    assert type(kind) is types.NumPyRandomGeneratorType
    model = cpu_target.target_context.data_model_manager[kind]
    assert set(model._fields) == {"bit_generator", "meminfo", "parent"}
    assert numba.typeof(type("Named", (), {"_numba_type_": types.int8})()) == types.int8


@guards("numba.np.numpy_support.is_nonelike")
def test_an_argument_that_is_left_out_is_like_none():
    from numba.np.numpy_support import is_nonelike

    kinds = None, types.none, types.Omitted(None), types.int64
    assert [is_nonelike(kind) for kind in kinds] == [True, True, True, False]


@guards("AbstractTemplate AttributeTemplate", under="numba.core.typing.templates.")
@guards("numba.types.BoundFunction generic_resolve call_internal_no_propagate check_try_status")
def test_our_typing_templates_come_before_numpys_and_pass_on_errors():
    def draws(rng):
        try:
            return rng.normal(0.0, -1.0)
        except Exception:
            return rng.normal(0.0, 2.0)

    assert njit(draws)(deviates.default_rng(1)) == deviates.default_rng(1).normal(0, 2)


@guards("numba.types.StarArgTuple _getvalue make_array meminfo")
@guards(
    "alloca_once alloca_once_value bool_t create_struct_proxy false_bit gep get_or_insert_function "
    "if_unlikely intp_t is_not_null is_null pointer_add true_bit unpack_tuple voidptr_t",
    under="numba.core.cgutils.",
)
def test_numbas_helpers_for_emitting_llvm():
    from numba.core import cgutils

    def emit(context, builder, signature, values):
        value, _ = cgutils.unpack_tuple(builder, values[0])
        array = cgutils.create_struct_proxy(signature.args[0][0])(context, builder, value)
        array = context.make_array(signature.args[0][0])(context, builder, array._getvalue())
        slot = cgutils.alloca_once_value(builder, ir.IntType(64)(0))
        with cgutils.if_unlikely(builder, cgutils.is_not_null(builder, array.meminfo)):
            by_items = builder.load(cgutils.gep(builder, array.data, 1))
            by_bytes = builder.load(cgutils.pointer_add(builder, array.data, 16))
            builder.store(builder.add(by_items, by_bytes), slot)
        return builder.load(slot)

    read = intrinsic(lambda _, *kinds: (types.int64(types.StarArgTuple.from_types(kinds)), emit))
    assert njit(lambda x: read(x, 0))(np.array([1, 10, 100, 1000])) == 110
    assert (cgutils.true_bit.constant, cgutils.false_bit.constant, cgutils.bool_t.width) == (
        1,
        0,
        1,
    )


@pytest.mark.parametrize("owner", ["context", "call_conv", "nrt", "api"])
def test_numbas_lowering_objects_have_each_method_that_we_call(owner):
    # A copy, or every later compilation would inherit the `nrt` that is cached here.
    context, api = cpu_target.target_context.subtarget(), numba.core.pythonapi.PythonAPI
    real = {"context": context, "call_conv": context.call_conv, "nrt": context.nrt, "api": api}
    called = set(
        re.findall(rf"\b(?:py|python_)?{owner}(?:\(builder\))?\.(\w+)\(", "".join(SOURCES))
    )
    assert called
    assert called - set(dir(real[owner])) == set()


@guards("get_reference attributes opname operands instructions")
def test_llvmlite_prints_our_constants_and_attributes_and_order_of_instructions():
    class Named(ir.Constant):
        def get_reference(self):
            return "ours"

    word = ir.IntType(64)
    function = ir.Function(ir.Module(), ir.FunctionType(word, [word]), "f")
    builder = ir.IRBuilder(function.append_basic_block())
    masked = builder.and_(function.args[0], word(7))
    assert (masked.opname, masked.operands[1].constant) == ("and", 7)
    call = builder.call(function, [Named(word, 1)])
    set.add(call.attributes, '"any"="text"')
    assert '(i64 ours) "any"="text"' in str(call)
    builder.block.instructions.reverse()
    assert re.search(r"(?s)= call .*= and ", str(function))


@guards("cuda_error ENABLE_CUDASIM")
def test_numba_cuda_reports_a_missing_driver_and_its_simulator():
    pytest.importorskip("numba_cuda")
    from numba import cuda

    assert not cuda.config.ENABLE_CUDASIM
    assert cuda.is_available() or cuda.cuda_error()
    for name in ("device_array", "to_device", "default_stream", "external_stream", "gpus"):
        assert name in dir(cuda)


# SciPy


@guards("_sobol_direction_numbers")
def test_scipy_ships_joe_and_kuos_table_with_a_row_for_each_dimension():
    with np.load(Path(scipy.__file__).parent / "stats/_sobol_direction_numbers.npz") as data:
        polynomials, initial = data["poly"], data["vinit"]
    assert (polynomials.shape, initial.shape) == ((21201,), (21201, 18))
    assert polynomials[:5].tolist() == [1, 3, 7, 11, 13]  # x^3 + x + 1 is 11.
    assert initial[2:5, :3].tolist() == [[1, 3, 0], [1, 3, 1], [1, 1, 1]]


@guards("_cdf fast_forward")
def test_scipys_laws_inherit_a_cdf_by_that_name_and_its_engines_fast_forward():
    from scipy import stats

    inherits = type("Inherits", (stats.rv_continuous,), {})()
    assert inherits._cdf.__qualname__ == inherits().dist._cdf.__qualname__ == "rv_continuous._cdf"
    assert stats.norm._cdf.__qualname__ != "rv_continuous._cdf"
    assert hasattr(stats.qmc.QMCEngine, "fast_forward")


@guards("_seed_seq")
def test_scipy_and_dask_spawn_from_our_seed_sequence():
    from scipy.stats import qmc

    rng = deviates.default_rng(1)
    qmc.Sobol(1, rng=rng)
    assert rng.bit_generator.seed_seq.n_children_spawned == 1
    pytest.importorskip("dask.array").random.default_rng(rng).normal(size=2, chunks=1).compute()
    assert rng.bit_generator.seed_seq.n_children_spawned == 3


# Dask, scikit-learn and Typer


@guards("dask.array.core.normalize_chunks dask.blockwise.blockwise dask.layers.ArraySliceDep")
def test_a_blockwise_layer_hands_each_task_its_slices_and_lists_none_ahead():
    get = pytest.importorskip("dask").get
    from dask.array.core import normalize_chunks
    from dask.blockwise import blockwise
    from dask.layers import ArraySliceDep

    chunks = normalize_chunks(2, (3, 4), dtype=float)
    assert chunks == ((2, 1), (2, 2))
    layer = blockwise(tuple, "box", (0, 1), ArraySliceDep(chunks), (0, 1), numblocks={})
    assert not layer.is_materialized()
    assert get(dict(layer), ("box", 1, 1)) == np.s_[2:3:None, 2:4:None]


@guards("_sklearn_output_config")
def test_scikit_learn_keeps_and_clones_the_kind_of_output_under_our_name():
    clone = pytest.importorskip("sklearn").clone
    from sklearn.preprocessing import StandardScaler

    for transformer in (StandardScaler(), deviates.scaling.Gaussianizer()):
        copy = clone(transformer.set_output(transform="pandas"))
        assert copy._sklearn_output_config == {"transform": "pandas"}


@guards("typer.TyperException format_message standalone_mode")
def test_typer_hands_over_usage_errors_and_exit_codes():
    app = typer.Typer()

    @app.command()
    def command(code: int):
        raise typer.Exit(code)

    assert app(["3"], standalone_mode=False) == 3
    with pytest.raises(typer.TyperException) as caught:
        app(["three"], standalone_mode=False)
    assert "Invalid value" in caught.value.format_message()


# SymPy


@guards("crv.SingleContinuousPSpace rv.RandomSymbol", under="sympy.stats.")
@guards("KumaraswamyDistribution UniformSumDistribution", under="sympy.stats.crv_types.")
@guards("pspace distribution check")
def test_a_random_symbol_leads_to_its_density_support_and_check():
    sp, stats = pytest.importorskip("sympy"), pytest.importorskip("sympy.stats")
    x, variable = sp.Symbol("x"), stats.Exponential("x", 2)
    assert isinstance(variable, stats.rv.RandomSymbol)
    assert isinstance(variable.pspace, stats.crv.SingleContinuousPSpace)
    assert not isinstance(stats.Poisson("n", 2).pspace, stats.crv.SingleContinuousPSpace)
    law = variable.pspace.distribution
    assert (law.args, law.pdf(x), law.set) == ((2,), 2 * sp.exp(-2 * x), sp.Interval(0, sp.oo))
    with pytest.raises(ValueError, match="positive"):
        law.check(-2)
    law = stats.Kumaraswamy("x", 2, 3).pspace.distribution
    assert isinstance(law, stats.crv_types.KumaraswamyDistribution)
    law = stats.UniformSum("x", 2).pspace.distribution
    assert isinstance(law, stats.crv_types.UniformSumDistribution)
    assert (law.n, law.pdf(x).has(sp.Sum)) == (2, True)


@guards("core.function.AppliedUndef core.relational.Relational simplify.fu.TR8", under="sympy.")
@guards("logic.boolalg.Boolean polys.polyerrors.BasePolynomialError", under="sympy.")
def test_sympys_base_classes_and_its_rule_for_products_of_waves():
    sp = pytest.importorskip("sympy")
    from sympy.simplify.fu import TR8

    x = sp.Symbol("x")
    assert isinstance(sp.Function("f")(x), sp.core.function.AppliedUndef)
    assert isinstance(x < 1, sp.core.relational.Relational)
    assert isinstance((x > 0) & (x < 1), sp.logic.boolalg.Boolean)
    with pytest.raises(sp.polys.polyerrors.BasePolynomialError):
        sp.Poly(sp.sin(x), x)
    assert TR8(sp.sin(x) * sp.cos(x)) == sp.sin(2 * x) / 2


@guards("_imp_ _eval_evalf fdiff _print _print_Dummy _print_MatrixBase")
def test_sympy_calls_the_hooks_of_our_functions_and_our_printer():
    sp = pytest.importorskip("sympy")

    class Hooked(sp.Function):
        _imp_ = staticmethod(lambda _: 1)

        def _eval_evalf(self, _):
            return sp.Float(2)

        def fdiff(self, argindex=1):
            return sp.Integer(3)

    class Printer(sp.StrPrinter):
        def _print_Dummy(self, _):
            return "dummy"

        def _print_MatrixBase(self, matrix):
            return f"matrix of {self._print(matrix[0])}"

    x = sp.Dummy()
    assert sp.lambdify(x, Hooked(x), "math")(0) == 1
    assert (float(Hooked(0).evalf()), Hooked(x).diff(x)) == (2, 3)
    assert Printer().doprint(sp.ImmutableMatrix([x])) == "matrix of dummy"


@guards("os._exit")
def test_a_process_can_end_with_no_exception_to_catch():
    script = "import os\ntry: os._exit(7)\nexcept BaseException: pass"
    assert subprocess.call([sys.executable, "-c", script]) == 7
