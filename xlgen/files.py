"""Write a file whole or not at all."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from xlgen.problems import Problem, XlgenError

PathLike: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = PathLike | Sequence[PathLike]


def path_list(paths: Paths) -> list[Path]:
    """A Python caller may give one path where several are allowed."""
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))


def output_problems(
    path: Path, *, force: bool, inputs: Iterable[PathLike] = (), suffix: str = ""
) -> list[Problem]:
    """Why `path` must not be written. Ask before the work, to list these with all else."""
    if path.is_dir():
        cause, cure = "this is a folder", "Give a file name"
    elif not path.name.lower().endswith(suffix):
        cause, cure = f"Excel opens this kind of file only as {suffix}", f"End the name in {suffix}"
    elif not path.parent.is_dir():
        cause, cure = "its folder does not exist", "Create the folder, or choose another"
    elif not path.exists():
        return []
    elif any(source.exists() and path.samefile(source) for source in map(Path, inputs)):
        cause, cure = "this is also an input file", "Choose another name for the output"
    elif _is_open(path):
        cause, cure = "the file is open in a spreadsheet program", "Close it, or use another name"
    elif force:
        return []
    else:
        cause = "the file exists and may hold someone's edits"
        cure = "Choose another name, or add --force to replace it"
    return [Problem(cause, cure, str(path))]


@contextmanager
def replacing(path: Path, *, force: bool) -> Iterator[Path]:
    """Yield a temporary path beside `path`, and move it into place if the block succeeds."""
    if problems := output_problems(path, force=force):
        raise XlgenError(*problems)
    draft = path.with_name(f".xlgen-{os.urandom(6).hex()}.tmp")
    try:
        yield draft
        draft.replace(path)
    except OSError as error:
        cure = "Close the file if it is open, and check that its folder is writable and has room"
        cause = f"cannot be written ({error.strerror or error})"
        raise XlgenError(Problem(cause, cure, str(path))) from error
    finally:
        draft.unlink(missing_ok=True)


def _is_open(path: Path) -> bool:
    # Excel and LibreOffice each keep a lock file beside an open workbook.
    locks = (f"~${path.name}", f".~lock.{path.name}#")
    return any(path.with_name(lock).exists() for lock in locks)
