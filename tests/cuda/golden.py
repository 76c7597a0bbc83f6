"""The stored hashes that a GPU must give. `benchmarks.gpu` checks them too, without pytest."""

import deviates.cuda
from tests import golden

NAMES = [name for name, (_, law, _) in golden.CASES.items() if law in deviates.cuda.__all__]


def computed(name):
    _, law, parameters = golden.CASES[name]
    draw = getattr(deviates.cuda, law)
    return {
        dtype: golden.digest(
            draw(
                golden.generator(name), size=golden.COUNT, dtype=dtype, **parameters
            ).copy_to_host()
        )
        for dtype in golden.DTYPES
    }
