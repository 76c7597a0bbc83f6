"""Where a command's bytes go. A file appears whole or not at all."""

import os
import shutil
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

# A progress bar hides the cursor, and leaves it in the middle of a line.
_SHOW_CURSOR = b"\n\x1b[?25h"


def is_stream(path: Path | None) -> bool:
    """Whether `path` is standard output, a pipe or a device, and so is written in place."""
    return path is None or str(path) == "-" or (path.exists() and not path.is_file())


@contextmanager
def opened(path: Path | None, size: int = 0) -> Iterator[BinaryIO]:
    """Open a destination that needs at least `size` bytes. A closed pipe ends the block quietly."""
    if path is None or str(path) == "-":
        if sys.stdout is None:
            raise ValueError("standard output is closed; give -o FILE")
        with suppress(BrokenPipeError), open(sys.stdout.fileno(), "wb", closefd=False) as stream:
            yield stream
    elif is_stream(path):
        with suppress(BrokenPipeError), path.open("wb") as stream:
            yield stream
    else:
        with replacing(path, size) as draft, draft.open("wb") as stream:
            yield stream


def require_folder(path: Path) -> None:
    if not path.resolve().parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {path.parent}")


@contextmanager
def replacing(path: Path, size: int = 0) -> Iterator[Path]:
    """A name to write to, which takes the place of `path` if the block succeeds."""
    target = path.resolve()
    require_folder(path)
    if not os.access(target.parent, os.W_OK):
        raise PermissionError(f"cannot write {path}: the folder {target.parent} is read-only")
    if size > (free := shutil.disk_usage(target.parent).free):
        raise ValueError(f"{path} needs {size / 1e9:.3g} GB, and {free / 1e9:.3g} GB are free")
    if target.exists():
        target.open("ab").close()  # Renaming would ignore that a file is read-only.
    with (
        TemporaryDirectory(prefix=".deviates-", dir=target.parent) as folder,
        _removed_on_signal(folder),
    ):
        draft = Path(folder, target.name)
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


@contextmanager
def _removed_on_signal(folder: str) -> Iterator[None]:
    """Clean up after Ctrl-C, `kill` and a closed terminal, unless `nohup` said otherwise."""

    def leave(number: int, _: object) -> None:
        # An exception would be lost if it came while LLVM, compiling, had called back into Python.
        shutil.rmtree(folder, ignore_errors=True)
        if os.isatty(2):
            with suppress(OSError):
                os.write(2, _SHOW_CURSOR)
        os._exit(128 + number)

    names, usual = signal.Signals.__members__, (signal.SIG_DFL, signal.default_int_handler)
    stops = [names[name] for name in ("SIGINT", "SIGTERM", "SIGHUP") if name in names]
    before = {stop: signal.signal(stop, leave) for stop in stops if signal.getsignal(stop) in usual}
    try:
        yield
    finally:
        for stop, handler in before.items():
            signal.signal(stop, handler)
