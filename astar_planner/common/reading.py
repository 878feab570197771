"""Turning whatever goes wrong with a user's file into one error that names it."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from astar_planner.errors import InputError


@contextmanager
def reading(path: str | PathLike[str]) -> Iterator[Path]:
    file = Path(path).expanduser()
    try:
        yield file
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{file}: this is not UTF-8 text. Save it as UTF-8.") from None
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
