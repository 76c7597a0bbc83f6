"""A stand-in for `numba.cuda` that keeps arrays on the host and runs each thread in turn."""

from functools import cache
from types import SimpleNamespace

import numpy as np
from numba import types

from deviates._fill.kernels import entry_point
from deviates.cuda._body import thread_body


class DeviceArray:
    """Host memory behind the CUDA array interface."""

    def __init__(self, host, **entries):
        self.host = host
        self.__cuda_array_interface__ = {**host.__array_interface__, **entries}

    def __getitem__(self, index):
        return DeviceArray(self.host[index])

    def copy_to_host(self):
        return self.host.copy()


class Emulator:
    """`log` records each launch and each wait, with the handle of its stream."""

    def __init__(self):
        self.log = []
        self.config = SimpleNamespace(ENABLE_CUDASIM=False)

    def is_available(self):
        return True

    def get_current_device(self):
        return SimpleNamespace(compute_capability=(9, 0))

    def device_array(self, shape, dtype):
        return DeviceArray(np.full(shape, np.nan, dtype))

    def to_device(self, host):
        return DeviceArray(host.copy("K"))

    def default_stream(self):
        return self.external_stream(0)

    def external_stream(self, handle):
        return SimpleNamespace(handle=handle, synchronize=lambda: self.log.append(("wait", handle)))

    def kernel(self, variant, _capability):
        return _Kernel(variant, self.log)


class _Kernel:
    def __init__(self, variant, log):
        self.run, self.log = _all_threads(variant), log

    def __getitem__(self, configuration):
        groups, size, queue = configuration

        def launch(*arguments):
            self.log.append(("launch", queue.handle))
            self.run(groups * size, arguments)

        return launch


@cache
def _all_threads(variant):
    body = thread_body(variant)

    def run(threads, arguments):
        stream, start, count, shape, out, parameters = arguments
        # Backwards, so that nothing can lean on the order of threads.
        for thread in range(threads - 1, -1, -1):
            body(thread, threads, stream, start, count, shape, out, parameters)

    return entry_point(run, types.int64, types.Tuple(variant.signature))
