"""Weight initialisation, against PyTorch."""

import torch

import deviates
from benchmarks.timing import Peer, Row


def rows():
    torch.set_num_threads(1)
    rng = deviates.default_rng(1, threads=1)
    for side, target in ((4096, 5), (256, 1)):
        weight = torch.empty(side, side)
        yield Row(
            f"he_normal into a {side} x {side} float32 tensor",
            lambda weight=weight: deviates.init.he_normal(rng=rng, out=weight),
            [
                Peer(
                    "torch kaiming_normal_",
                    lambda w=weight: torch.nn.init.kaiming_normal_(w),
                    target,
                )
            ],
            items=side * side,
        )
