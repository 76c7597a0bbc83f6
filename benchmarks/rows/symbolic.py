"""Each derivation from a cold start, against the 10 s that it may take."""

import subprocess
import sys

from benchmarks.timing import Measured

ALLOWED_SECONDS = 10
UNIFORMS, NORMALS = "x, y ~ uniform", "x, y ~ normal"
CASES = {
    "Box-Muller": f"{UNIFORMS}; r := sqrt(-2 ln(x)); u = r cos(2 pi y); v = r sin(2 pi y)",
    "the polar method": (
        "x, y ~ density(1/pi, x^2 + y^2 < 1); s := x^2 + y^2; k := sqrt(-2 ln(s)/s);"
        "u = k x; v = k y"
    ),
    "sum and difference of normals": f"{NORMALS}; u = x + y; v = x - y",
    "normals in polar coordinates": f"{NORMALS}; u = x^2 + y^2; v = atan2(y, x)",
    "ratio of normals": f"{NORMALS}; u = x/y",
    "product of normals": f"{NORMALS}; u = x y",
    "mu + sigma x": "x ~ normal; u = mu + sigma x",
    "exp(x)": "x ~ normal; u = exp(x)",
    "ratio of uniforms": "x ~ uniform(1, 2); y ~ uniform(3, 4); u = x/y",
    "x/(x + y) of uniforms": f"{UNIFORMS}; u = x/(x + y)",
}
# A new process each time, since SymPy and the derivation both cache. Imports are not timed.
SCRIPT = """
import sys, time
from deviates.symbolic import derive
start = time.perf_counter()
assert derive(sys.argv[1]).closed_form
print(time.perf_counter() - start)
"""


def rows():
    for name, text in CASES.items():
        seconds = float(subprocess.check_output([sys.executable, "-c", SCRIPT, text]))
        yield Measured(
            f"derive {name}", "the time allowed", seconds * 1e9, ALLOWED_SECONDS * 1e9, 1
        )
