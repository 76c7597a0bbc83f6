"""The state of a generator. Pickles name this module and its class, so neither may move."""

from __future__ import annotations

import operator
import struct
from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any, Self, TypeAlias, cast

import numpy as np
from numpy.random import PCG64, SeedSequence
from numpy.random.bit_generator import ISeedSequence
from numpy.typing import NDArray

from deviates._fill.kernels import POSITION, new_cursor
from deviates._fill.laws import METHODS, NORMAL, STANDARD_NORMAL
from deviates._stream.counters import POSITIONS, Stream, derive
from deviates._stream.families import Family
from deviates.random._state import LEAPS, State, dump, load

Seed: TypeAlias = int | np.integer[Any] | Sequence[int] | NDArray[Any] | ISeedSequence | None

# Leaps in one jump. It is odd, so no count of jumps below 2^65 comes back to the start.
_JUMP = 0x9E3779B97F4A7C15
_PCG_STATE: Any = PCG64.__dict__["state"]
_WORD = np.dtype(np.uint64)
_pack_place = struct.Struct("<3Q").pack


class _Place(ISeedSequence):
    """Seeds a PCG64 from a stream and a position."""

    def __init__(self, key: int, salt: int, position: int) -> None:
        self.digest = sha256(_pack_place(key, salt, position)).digest()

    def generate_state(self, n_words: int, dtype: Any = None) -> NDArray[np.uint64]:
        return np.frombuffer(self.digest, _WORD)


class PhiloxPCG64(PCG64):
    """A Philox stream and a position in it for our samplers, and a PCG64 for NumPy's.

    `state` is a whole checkpoint of both, and JSON can hold it.

    Examples
    --------
    >>> bits = PhiloxPCG64(42)
    >>> bits.advance(1000).state["deviates"]["position"]
    1000
    """

    # What `deviates.jit` has drawn ahead for compiled code, once there is any.
    _lookahead: Any = None

    def __init__(self, seed: Seed = None, *, method: str = "box-muller") -> None:
        if method not in METHODS:
            raise ValueError(f"unknown method {method!r}; choose from {', '.join(METHODS)}")
        if not isinstance(seed, SeedSequence):
            seed = SeedSequence(seed.generate_state(4) if isinstance(seed, ISeedSequence) else seed)
        low, high, salt = seed.generate_state(3).tolist()
        root = high << 32 | low, salt
        super().__init__(_Place(root[0], salt, 0))  # type: ignore[arg-type]
        self._cursor = new_cursor(root)
        self._name(method, root, 0, seed)

    def _name(self, method: str, root: Stream, leap: int, seeds: SeedSequence) -> None:
        self._method, self._root, self._leap, self._seeds = method, root, leap, seeds
        self._standard_normal, self._normal = STANDARD_NORMAL[method], NORMAL[method]

    def _adopt(self, state: State) -> None:
        method, stream, leap, position, seeds = state
        self._name(method, stream, leap, seeds)
        if leap:
            stream = derive(stream, Family.JUMP, leap % (1 << 64), slot=leap >> 64)
        self._cursor[:] = *stream, position
        if self._lookahead is not None:
            self._lookahead.clear()

    def _current(self) -> State:
        return State(self._method, self._root, self._leap, self.position, self._seeds)

    def _place(self) -> Any:
        return _Place(*self._cursor.tolist())

    def _set_pcg(self, state: Mapping[str, Any]) -> None:
        _PCG_STATE.__set__(self, {**state, "bit_generator": type(self).__name__})

    @property
    def method(self) -> str:
        """How normals are made."""
        return self._method

    @property
    def position(self) -> int:
        """See `Generator.position`."""
        return self._cursor.item(POSITION)

    @position.setter
    def position(self, position: int) -> None:
        if not hasattr(position, "__index__"):
            raise TypeError(f"position must be an integer, such as 10**9, got {position!r}")
        if not 0 <= operator.index(position) < POSITIONS:
            raise ValueError(f"position must be from 0 to 2**63 - 1, got {position}")
        self._cursor[POSITION] = position
        # Otherwise workers that skip to different places would share their `integers`.
        self._set_pcg(PCG64(self._place()).state)

    @property  # type: ignore[override]
    def state(self) -> dict[str, Any]:
        """PCG64's entries, and ours under "deviates"."""
        return {**_PCG_STATE.__get__(self), "deviates": dump(self._current())}

    @state.setter
    def state(self, saved: Mapping[str, Any]) -> None:
        state, name = load(saved), type(self).__name__
        if saved.get("bit_generator") != name:
            raise ValueError(f"this state is for {saved.get('bit_generator')!r}, not {name!r}")
        self._set_pcg(saved)
        self._adopt(state)

    @property
    def seed_seq(self) -> SeedSequence:
        """The seed sequence that `spawn` draws on."""
        return self._seeds

    # SciPy and Dask spawn through this name.
    _seed_seq = seed_seq

    def spawn(self, n_children: int) -> list[Self]:
        """Independent bit generators with the same method."""
        return [type(self)(seeds, method=self._method) for seeds in self._seeds.spawn(n_children)]

    def advance(self, delta: int) -> Self:
        """Skip `delta` values of our stream and of the PCG64. The count wraps at 2^128."""
        delta = operator.index(delta)
        carry, position = divmod(self.position + delta, POSITIONS)
        super().advance(delta)
        self._cursor[POSITION] = position
        if carry:
            self._adopt(self._current()._replace(leap=(self._leap + carry) % LEAPS))
        return self

    def jumped(self, jumps: int = 1) -> Self:
        """A copy on another stream, at the same position. Two jumps of 1 equal one of 2."""
        jumps = operator.index(jumps)
        copy = cast("Self", super().jumped(jumps))
        if jumps:
            copy._adopt(copy._current()._replace(leap=(self._leap + jumps * _JUMP) % LEAPS))
            copy._seeds = SeedSequence(int.from_bytes(copy._place().digest))
        return copy

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (0,), self.state

    def __getstate__(self) -> tuple[Any, ...]:
        return self.state, self._seeds

    def __setstate__(self, state: Any) -> None:
        """From a pickle, or from `__getstate__`, which has the form of NumPy's."""
        self.state = state[0] if isinstance(state, tuple) else state
