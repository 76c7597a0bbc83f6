"""Worker processes on loopback, one of which is killed part-way through each job."""

import os

import dask
import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster, wait

import deviates
from deviates import sde


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    # A small machine under load must not look like a lost or paused worker.
    patient = {"distributed.scheduler.worker-ttl": None, "distributed.comm.timeouts.connect": 120}
    with (
        dask.config.set(patient),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            scheduler_port=0,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
            memory_limit=None,
            local_directory=tmp_path_factory.mktemp("workers"),
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def kill_a_holder_of(client, futures):
    """Kill a worker process that holds the only copy of one of these results."""
    wait(futures)
    holder = next(workers[0] for workers in client.who_has(futures).values() if len(workers) == 1)
    process = psutil.Process(client.run(os.getpid, workers=[holder])[holder])
    assert process in psutil.Process().children(recursive=True)
    process.kill()
    return holder


def test_an_array_survives_the_loss_of_a_worker(client):
    shape = (900, 1100)
    lazy = deviates.dask.normal(deviates.default_rng(3), 1, 2, shape, chunks=(200, 300))
    top = client.persist(lazy.blocks[:2], optimize_graph=False)
    lost = kill_a_holder_of(client, client.futures_of(top))
    expected = deviates.default_rng(3).normal(1, 2, shape)
    assert dask.array.concatenate([top, lazy.blocks[2:]]).compute().tobytes() == expected.tobytes()
    assert lost not in client.nthreads()


def test_an_expectation_survives_the_loss_of_a_worker(client):
    job = (
        lambda path: max(path.mean() - 1, 0),
        lambda x, t: 0.05 * x,
        lambda x, t: 0.2 * x,
        1.0,
        np.linspace(0, 1, 33),
        300_000,
    )
    expected = sde.expectation(*job, rng=3)
    lazy = deviates.dask.expectation(*job, rng=3, compute=False)
    ranges = [key for key in lazy.dask if key[0].startswith("paths")]
    half = client.get(lazy.dask, ranges[::2], sync=False)
    lost = kill_a_holder_of(client, half)
    assert lazy.compute() == expected
    assert lost not in client.nthreads()
