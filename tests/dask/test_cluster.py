"""Worker processes on loopback, one of which is killed part-way through two jobs."""

import os
import time

import dask
import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster, wait

import deviates
from deviates import sde


@pytest.fixture
def client(tmp_path):
    # A small machine under load must not look like a lost or paused worker.
    patient = {"distributed.scheduler.worker-ttl": None, "distributed.comm.timeouts.connect": 120}
    with (
        dask.config.set(patient),
        dask.config.set({"distributed.worker.profile.enabled": False}),  # It slows compiling.
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            scheduler_port=0,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
            memory_limit=None,
            local_directory=tmp_path,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def kill(client, worker):
    process = psutil.Process(client.run(os.getpid, workers=[worker])[worker])
    assert process in psutil.Process().children(recursive=True)
    process.kill()
    # Until the scheduler knows, others would spend the whole timeout on calling the dead worker.
    while worker in client.nthreads():
        time.sleep(0.05)


def test_an_array_and_an_expectation_survive_the_loss_of_a_worker(client):
    shape, times = (900, 1100), np.linspace(0, 1, 33)
    model = lambda path: max(path[-1] - 1, 0), lambda x, t: 0.05 * x, lambda x, t: 0.2 * x
    deviates.default_rng(3).standard_normal()  # The law now holds machine code.
    array = deviates.dask.normal(3, 1, 2, shape, chunks=(200, 300))
    estimate = deviates.dask.expectation(*model, 1.0, times, 300_000, rng=3, compute=False)

    victim = min(client.nthreads())
    there = {"workers": [victim], "allow_other_workers": True}
    top = client.persist(array.blocks[:2], optimize_graph=False, **there)
    ranges = [key for key in estimate.dask if key[0].startswith("paths")]
    begun = client.futures_of(top), client.get(estimate.dask, ranges[::2], sync=False, **there)
    for futures in begun:
        wait(futures)
        assert [victim] in map(list, client.who_has(futures).values())
    kill(client, victim)

    whole = dask.array.concatenate([top, array.blocks[2:]]).compute()
    assert whole.tobytes() == deviates.default_rng(3).normal(1, 2, shape).tobytes()
    assert estimate.compute() == sde.expectation(*model, 1.0, times, 300_000, rng=3)
