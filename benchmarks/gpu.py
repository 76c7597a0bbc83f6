"""Check the golden hashes on a GPU, then time us beside torch, cuRAND and a plain fill.

    PYTHONPATH=src python -m benchmarks.gpu

Needs NumPy below 2.5, SciPy, Numba, numba-cuda, CuPy and torch. The exit status is 1 if any value
is wrong, and 2 if something is missing.
"""

import argparse
import sys

import numpy as np

import deviates
import deviates.cuda
from deviates import jit
from tests import golden
from tests.cuda.golden import NAMES, computed

TARGET = 1.2
ROUNDS, CALLS = 7, 20


def checks(cupy, torch):
    """Each check's name, and whether it passed."""
    from numba import cuda

    for name in NAMES:
        yield f"golden hashes of {name}", computed(name) == golden.stored()[name]

    def on_cpu(*arguments):
        return deviates.default_rng(1).standard_normal(*arguments)

    # Large enough that each thread takes several blocks, and that a read out of turn is early.
    shape = (4099, 4099)
    with cupy.cuda.Stream(non_blocking=True):
        found = deviates.cuda.standard_normal(1, out=cupy.zeros(shape)).get()
    yield "CuPy, on its own stream", np.array_equal(found, on_cpu(shape))
    for dtype in ("float32", "float16"):
        with torch.cuda.stream(torch.cuda.Stream()):
            out = torch.zeros(shape, dtype=getattr(torch, dtype), device="cuda").T
            found = deviates.cuda.standard_normal(1, out=out).cpu().numpy()
        yield f"torch, {dtype}, transposed", np.array_equal(found, on_cpu(shape, dtype))

    @cuda.jit
    def kernel(key, out):
        i = cuda.grid(1)
        out[i] = jit.normal_at(key, i)

    key, out = deviates.default_rng(1).take_key(), cuda.device_array(128 * 128)
    kernel[128, 128](key, out)
    expected = [jit.normal_at(key, i) for i in range(out.size)]
    yield "normal_at in a kernel", np.array_equal(out.copy_to_host(), expected)


def contenders(curand, torch, count, dtype):
    """Calls that fill the same memory, on the default stream."""
    tensor = torch.empty(count, dtype=getattr(torch, dtype), device="cuda")
    rng = deviates.default_rng(1)
    generate = curand.generateNormal if dtype == "float32" else curand.generateNormalDouble

    def through_curand(engine):
        generator = curand.createGenerator(engine)
        return lambda: generate(generator, tensor.data_ptr(), count, 0.0, 1.0)

    return {
        "deviates": lambda: deviates.cuda.standard_normal(rng, out=tensor),
        "torch.randn": lambda: torch.randn(count, out=tensor),
        "cuRAND, Philox": through_curand(curand.CURAND_RNG_PSEUDO_PHILOX4_32_10),
        "cuRAND, XORWOW": through_curand(curand.CURAND_RNG_PSEUDO_XORWOW),
        "plain fill": lambda: tensor.fill_(1.0),
    }


def best_seconds(torch, calls):
    """The least time of each call on the GPU's clock, taking them in turn. Round one compiles."""
    best = dict.fromkeys(calls, np.inf)
    for _ in range(ROUNDS):
        for name, call in calls.items():
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            start.record()
            for _ in range(CALLS):
                call()
            end.record()
            end.synchronize()
            best[name] = min(best[name], start.elapsed_time(end) / 1e3 / CALLS)
    return best


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument(
        "--powers", type=int, nargs="+", default=[16, 22, 28], help="time 2^POWER values a call"
    )
    powers = parser.parse_args().powers
    try:
        deviates.cuda.random(1, 1)
        import cupy
        import torch

        curand = cupy.cuda.curand  # Loads the library, which CuPy's wheel does not bring.
    except (ImportError, RuntimeError) as error:
        parser.exit(2, f"{error}\n")

    print(torch.cuda.get_device_name(), f"torch {torch.__version__}", f"CuPy {cupy.__version__}")
    failed = False
    for name, passed in checks(cupy, torch):
        print("ok   " if passed else "WRONG", name, flush=True)
        failed |= not passed

    print("\n| Values | dtype | Filler | µs a call | GB/s | Its time / ours |")
    print("|--:|---|---|--:|--:|--:|")
    verdicts = []
    for power in sorted(powers):
        for dtype in golden.DTYPES:
            times = best_seconds(torch, contenders(curand, torch, 1 << power, dtype))
            size, ours = np.dtype(dtype).itemsize << power, times["deviates"]
            for name, seconds in times.items():
                print(
                    f"| 2^{power} | {dtype} | {name} | {seconds * 1e6:.1f} "
                    f"| {size / seconds / 1e9:.0f} | {seconds / ours:.2f} |"
                )
            _, *peers, plain = times.values()
            verdicts.append(
                f"2^{power} {dtype}: {min(peers) / ours:.2f}x the fastest peer (goal {TARGET}x), "
                f"{plain / ours:.0%} of the speed of a plain fill"
            )
    print("", *verdicts, sep="\n")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
