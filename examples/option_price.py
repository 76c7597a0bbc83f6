"""Price an Asian call by Monte Carlo and by Sobol points, then three calls under Heston."""

import math

import numpy as np

import deviates

SPOT, STRIKE, RATE, VOL, FIXINGS = 100.0, 100.0, 0.05, 0.2, 252
DISCOUNT = math.exp(-RATE)
times = np.linspace(0, 1, FIXINGS + 1)
rng = deviates.default_rng(2024)


# The logarithm of the price has constant coefficients, so Euler's steps have no bias.
def drift(x, t):
    return RATE - VOL**2 / 2


def diffusion(x, t):
    return VOL


def asian_call(path):
    total = 0.0
    for x in path[1:]:
        total += deviates.jit.exp(x)
    return DISCOUNT * max(total / FIXINGS - STRIKE, 0.0)


problem = asian_call, drift, diffusion, math.log(SPOT), times
plain = deviates.sde.expectation(*problem, paths=2**18, rng=rng)
sobol = deviates.qmc.Sobol(FIXINGS, rng)
even = deviates.sde.expectation(*problem, paths=2**14, rng=sobol, construction="pca")
print("Arithmetic Asian call, from 2^18 paths each way")
print(f"  Monte Carlo    {plain.mean:.4f} +- {plain.stderr:.4f}")
print(f"  Sobol and PCA  {even.mean:.4f} +- {even.stderr:.4f}")


# A step can take the variance below zero, so both functions floor it.
def heston_drift(x, t, speed, level, vol_of_vol):
    price, variance = x
    return RATE * price, speed * (level - max(variance, 0.0))


def heston_diffusion(x, t, speed, level, vol_of_vol):
    price, variance = x
    vol = math.sqrt(max(variance, 0.0))
    return vol * price, vol_of_vol * vol


def calls(end):
    return max(end[0] - 90, 0.0), max(end[0] - 100, 0.0), max(end[0] - 110, 0.0)


heston = deviates.sde.expectation(
    calls,
    heston_drift,
    heston_diffusion,
    (SPOT, VOL**2),
    times,
    paths=500_000,
    rng=rng,
    args=(2.0, VOL**2, 0.3),
    corr=-0.7,
    save="last",
)
print("European calls under Heston")
for strike, mean, stderr in zip((90, 100, 110), *heston, strict=True):
    print(f"  strike {strike:3}  {DISCOUNT * mean:7.3f} +- {DISCOUNT * stderr:.3f}")
