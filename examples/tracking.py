"""Track a vehicle in a plane from noisy positions, through a tunnel where there are none."""

import numpy as np

import deviates

# The state is (east, north, and their speeds). Random accelerations push it about.
push = np.kron([[0.5], [1.0]], np.eye(2))
model = deviates.filters.LinearGaussian(
    F=np.kron([[1, 1], [0, 1]], np.eye(2)),
    H=np.eye(2, 4),
    Q=0.2**2 * push @ push.T,
    R=5.0**2 * np.eye(2),
    x0=[0, 0, 10, 0],
    P0=np.diag([100, 100, 4, 4]),
)
states, fixes = model.simulate(1000, rng=0)
fixes[400:420] = np.nan

filtered, smoothed = model.filter(fixes), model.smooth(fixes)
for name, positions in (("fixes", fixes), ("filter", filtered.mean), ("smoother", smoothed.mean)):
    error = np.sqrt(np.nanmean((positions[:, :2] - states[:, :2]) ** 2))
    print(f"{name:>8}: off by {error:.2f} m")
print(f"late in the tunnel the filter is sure to {np.sqrt(filtered.cov[419, 0, 0]):.1f} m")
print(f"log-likelihood {filtered.loglik:.1f}")
