"""A billion normals (4 GB), and any one of them again without the others.

Give a smaller count as an argument if memory is short.
"""

import sys
import time

import deviates

count = int(float(sys.argv[1])) if len(sys.argv) > 1 else 10**9
rng = deviates.default_rng(42)

start = time.perf_counter()
z = rng.standard_normal(count, dtype="float32")
print(f"{count:,} normals in {time.perf_counter() - start:.2f} s, compiling included")

rng.position = largest = int(z.argmax())
print(f"The largest is {z[largest]:.6f}, at position {largest:,}")
print(f"Drawn alone from that position: {rng.standard_normal(dtype='float32'):.6f}")
