"""All that is particular to numba-cuda, which is imported on the first draw."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deviates._extras import require
from deviates.cuda._body import Variant, thread_body
from deviates.cuda._layout import Layout
from deviates.random._arguments import Shape

# CUDA calls these blocks of threads. Here a block is what Philox makes from one counter.
THREADS_IN_GROUP = 256
# Numba warns of a grid below the least. Above the most, each thread takes several blocks.
LEAST_GROUPS, MOST_GROUPS = 128, 1 << 14


@cache
def _cuda() -> Any:
    require("numba_cuda", extra="cuda")
    return import_module("numba.cuda")


def require_gpu() -> None:
    """Raise a RuntimeError that names what is missing, unless kernels can run."""
    cuda = _cuda()
    if cuda.config.ENABLE_CUDASIM:
        raise RuntimeError("Numba's simulator cannot run these kernels; unset NUMBA_ENABLE_CUDASIM")
    if cuda.is_available():
        return
    if fault := cuda.cuda_error():
        raise RuntimeError(
            f"no usable NVIDIA GPU or driver ({' '.join(str(fault).split())}); "
            "the generator's own methods give the same values on the CPU"
        )
    raise RuntimeError(
        "CUDA's compiler, NVVM, was not found; install the CUDA toolkit, or run "
        'pip install "numba-cuda[cu13]" (cu12 for a CUDA 12 driver)'
    )


def allocate(shape: Shape, dtype: np.dtype[Any]) -> Any:
    return _cuda().device_array(shape, dtype)


def upload(array: NDArray[np.float64]) -> Any:
    """A copy that any stream may read at once."""
    copy = _cuda().to_device(array)
    _cuda().default_stream().synchronize()
    return copy


@contextmanager
def queue_of(out: Any, layout: Layout) -> Iterator[Any]:
    """Select the GPU that holds `out`, and give the CUDA stream on which to write to it."""
    cuda, handle = _cuda(), layout.stream or None
    torch = sys.modules.get("torch")
    if torch and isinstance(out, torch.Tensor):
        if out.is_conj() or out.is_neg():  # The interface does not say so.
            raise ValueError("out is a conjugate or negated view; pass a clone of it")
        # Torch names no stream in its interface, and orders all its work on the current one.
        handle = torch.cuda.current_stream(out.device).cuda_stream
        torch.autograd.graph.increment_version(out)
    with _gpu_holding(layout.address):
        queue = cuda.external_stream(handle) if handle else cuda.default_stream()
        yield queue
        # An array that names no stream tells its readers, on any stream, that it is ready.
        if handle is None:
            queue.synchronize()


@contextmanager
def _gpu_holding(address: int) -> Iterator[None]:
    driver = import_module("cuda.bindings.driver")
    ordinal = driver.CUpointer_attribute.CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL
    status, number = driver.cuPointerGetAttribute(ordinal, address)
    if status != driver.CUresult.CUDA_SUCCESS:
        raise ValueError(f"out is not in the memory of any GPU ({status.name}); was it freed?")
    _, previous = driver.cuCtxGetCurrent()
    try:
        with _cuda().gpus[int(number)]:
            yield
    finally:
        # Numba's first use of a GPU drops the current context, and so torch's or CuPy's device.
        driver.cuCtxSetCurrent(previous)


def kernel_function(variant: Variant) -> Callable[..., None]:
    """The Python function from which a kernel is compiled."""
    cuda, body = _cuda(), thread_body(variant)

    def kernel(stream: Any, start: int, count: int, shape: Any, out: Any, parameters: Any) -> None:
        body(cuda.grid(1), cuda.gridsize(1), stream, start, count, shape, out, parameters)

    return kernel


@cache
def _kernel(variant: Variant, _capability: tuple[int, int]) -> Any:
    try:
        # Without link-time optimisation, what runs is the PTX that the tests read.
        return _cuda().jit(variant.signature, fastmath=False, lto=False)(kernel_function(variant))
    except AttributeError as error:
        if error.obj is not np:
            raise
        raise ImportError(
            f"numba-cuda needs numpy.{error.name}, which NumPy {np.__version__} lacks; "
            'upgrade numba-cuda, or run pip install "numpy<2.5"'
        ) from error


def launcher(variant: Variant, blocks: int, queue: Any) -> Callable[..., None]:
    """A compiled kernel for the selected GPU, which takes the arguments of `variant.signature`."""
    kernel = _kernel(variant, _cuda().get_current_device().compute_capability)
    groups = min(max(-(-blocks // THREADS_IN_GROUP), LEAST_GROUPS), MOST_GROUPS)
    launch: Callable[..., None] = kernel[groups, THREADS_IN_GROUP, queue]
    return launch
