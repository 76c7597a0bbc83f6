"""The saved form of a bit generator: plain data that JSON can hold. This format is stored data."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.random import SeedSequence

from deviates._fill.laws import METHODS
from deviates._stream.counters import POSITIONS, Stream

VERSION = 1
# A leap and a position make one 128-bit count, which is what `advance` moves in NumPy.
LEAPS = (1 << 128) // POSITIONS
_INTEGERS = (int, np.integer)


class State(NamedTuple):
    """All but the state of the PCG64."""

    method: str
    root: Stream
    leap: int
    position: int
    seeds: SeedSequence


def dump(state: State) -> dict[str, Any]:
    """The entry "deviates" of a saved state."""
    seeds = state.seeds
    return {
        "version": VERSION,
        "method": state.method,
        "key": state.root[0],
        "salt": state.root[1],
        "leap": state.leap,
        "position": state.position,
        "seed_sequence": {
            "entropy": _plain(seeds.entropy),
            "spawn_key": _plain(seeds.spawn_key),
            "pool_size": seeds.pool_size,
            "n_children_spawned": seeds.n_children_spawned,
        },
    }


def _plain(entropy: Any) -> Any:
    if isinstance(entropy, _INTEGERS):
        return int(entropy)
    return entropy if isinstance(entropy, str) else [_plain(part) for part in entropy]


def load(saved: Mapping[str, Any]) -> State:
    """Check the whole of a saved state, so that setting it cannot fail half way."""
    if not isinstance(saved, Mapping):
        raise TypeError(f"state must be a dict, got {type(saved).__name__}")
    if "deviates" not in saved:
        raise ValueError(
            f"this state was not saved by deviates (it is for {saved.get('bit_generator')!r}); "
            "restore it into the generator that saved it"
        )
    try:
        ours = saved["deviates"]
        version = _whole(ours, "version", 1 << 32)
        if version == VERSION:
            return _read(saved, ours)
    except KeyError as error:
        raise ValueError(f"the saved state is damaged: it has no entry {error}") from None
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"the saved state is damaged: {error}") from None
    raise ValueError(
        f"this state has format {version}, and this release reads format {VERSION}; "
        "upgrade deviates"
    )


def _read(saved: Mapping[str, Any], ours: Mapping[str, Any]) -> State:
    _whole(saved["state"], "state", 1 << 128)
    _whole(saved["state"], "inc", 1 << 128)
    _whole(saved, "has_uint32", 2)
    _whole(saved, "uinteger", 1 << 32)
    if ours["method"] not in METHODS:
        raise ValueError(f"there is no method {ours['method']!r}")
    seeds = ours["seed_sequence"]
    if seeds["entropy"] is None:  # NumPy would quietly take fresh entropy.
        raise ValueError("entropy is None")
    return State(
        ours["method"],
        (_whole(ours, "key", 1 << 64), _whole(ours, "salt", 1 << 32)),
        _whole(ours, "leap", LEAPS),
        _whole(ours, "position", POSITIONS),
        SeedSequence(
            seeds["entropy"],
            spawn_key=seeds["spawn_key"],
            pool_size=_whole(seeds, "pool_size", 1 << 16),
            n_children_spawned=_whole(seeds, "n_children_spawned", 1 << 32),
        ),
    )


def _whole(entries: Mapping[str, Any], name: str, limit: int) -> int:
    value = entries[name]
    if not isinstance(value, _INTEGERS) or not 0 <= int(value) < limit:
        raise ValueError(f"{name} must be an integer from 0 to {limit - 1}, got {value!r}")
    return int(value)
