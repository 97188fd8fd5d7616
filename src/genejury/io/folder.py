"""Results appear whole or not at all, and never at the cost of a file that is not ours."""

import ctypes
import hashlib
import json
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from genejury.errors import InputError, listed

MANIFEST = ".genejury.json"
"""Lists the files that a run wrote, with their checksums."""


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_folder(path: str | Path, force: bool = False) -> None:
    """Refuse, before any computing, a folder that `whole_folder` could not write."""
    folder = _absolute(path)
    with _explained(path):
        _replaceable(folder, force)
        _try_writing(folder.parent)
        if folder.exists():
            _try_writing(folder)


def check_file(path: str | Path, force: bool = False) -> None:
    """Refuse, before any computing, a file that `write_whole` could not write."""
    file = _absolute(path)
    with _explained(path):
        if file.is_dir():
            raise InputError(f"'{path}' is a folder. Give the name of a file to write.")
        if file.is_file() and not force:
            raise InputError(f"'{path}' exists already. Choose another name, or add --force.")
        if not _is_stream(path):
            _try_writing(file.parent)


def write_whole(path: str | Path, text: str, force: bool = False) -> None:
    """Write one text file under another name, then move it into place."""
    check_file(path, force)
    if _is_stream(path):
        Path(path).write_text(text, encoding="utf-8", newline="")
        return
    file = _absolute(path)
    with _explained(path), _scratch_beside(file) as scratch:
        (scratch / file.name).write_text(text, encoding="utf-8", newline="")
        _flush(scratch / file.name)
        (scratch / file.name).replace(file)


@contextmanager
def whole_folder(path: str | Path, force: bool = False) -> Iterator[Path]:
    """Give an empty folder to write into, which becomes `path` only if all goes well.

    Earlier results are replaced only with `force`. Any other file in `path` stays as it is.
    """
    folder = _absolute(path)
    check_folder(path, force)
    with _explained(path), _scratch_beside(folder) as scratch:
        fresh = scratch / "new"
        fresh.mkdir()
        yield fresh
        written = {name: checksum(fresh / name) for name in _files_in(fresh)}
        (fresh / MANIFEST).write_text(json.dumps({"files": written}, indent=1), encoding="utf-8")
        for name in [*written, MANIFEST]:
            _flush(fresh / name)
        if folder.exists():
            _replace_results(folder, fresh, _replaceable(folder, force))
        else:
            fresh.rename(folder)  # fails if another run got there first


def _replace_results(folder: Path, fresh: Path, ours: set[str]) -> None:
    theirs = [name for name in _files_in(folder) if name not in ours]
    if clashes := [name for name in theirs if os.path.lexists(fresh / name)]:
        raise InputError(
            f"'{folder}' holds {listed(clashes)}, which genejury did not write or which was edited "
            "since, and the results would overwrite it. Move it, or choose another folder."
        )
    if not theirs and not _holds_more_than_results(folder, ours) and _exchange(fresh, folder):
        shutil.copymode(fresh, folder)
        return
    # The folder itself must stay. Old results go first, so that two runs are never mixed.
    old = fresh.with_name("old")
    new = _files_in(fresh)
    moves = [(folder / name, old / name) for name in sorted(ours, key=lambda n: n == MANIFEST)]
    moves += [(fresh / name, folder / name) for name in sorted(new, key=lambda n: n != MANIFEST)]
    done = []
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            done.append((source, target))
            source.rename(target)
    except BaseException:
        for source, target in reversed(done):
            if target.exists() and not source.exists():
                target.rename(source)
        raise


def _holds_more_than_results(folder: Path, ours: set[str]) -> bool:
    """Whether `folder` has sub-folders of the user's, or is in use as a place."""
    our_folders = {(folder / name).parent for name in ours}
    has_own_folders = any(p.is_dir() and p not in our_folders for p in folder.rglob("*"))
    return has_own_folders or folder.is_mount() or Path.cwd().is_relative_to(folder)


def _exchange(first: Path, second: Path) -> bool:
    """Swap two folders in one step, where the system can (Linux's renameat2)."""
    swap = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    at_cwd, exchange = -100, 2
    return swap is not None and swap(at_cwd, bytes(first), at_cwd, bytes(second), exchange) == 0


def _replaceable(folder: Path, force: bool) -> set[str]:
    """The files of an earlier run that are still as it wrote them."""
    if not folder.exists():
        return set()
    if not folder.is_dir():
        raise InputError(f"'{folder}' is a file. Give the name of a folder for the results.")
    manifest = folder / MANIFEST
    if not force and any(folder.iterdir()):
        held = "earlier results" if manifest.exists() else "other files"
        raise InputError(
            f"'{folder}' already holds {held}. Choose another folder, or add --force (force=True "
            "in Python), which replaces earlier results and leaves all other files alone."
        )
    try:
        written = dict(json.loads(manifest.read_bytes())["files"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return set()
    present = (name for name in _files_in(folder) if name in written)
    return {MANIFEST} | {name for name in present if checksum(folder / name) == written[name]}


def _files_in(folder: Path) -> list[str]:
    found = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return sorted(path.relative_to(folder).as_posix() for path in found)


def _absolute(path: str | Path) -> Path:
    return Path(os.path.realpath(Path(path).expanduser()))


def _is_stream(path: str | Path) -> bool:
    return Path(path).is_char_device() or Path(path).is_fifo()


def _try_writing(folder: Path) -> None:
    nearest = next(place for place in [folder, *folder.parents] if place.exists())
    with _scratch_beside(nearest / "probe"):
        pass


@contextmanager
def _scratch_beside(target: Path) -> Iterator[Path]:
    scratch = target.with_name(f".genejury-partial-{secrets.token_hex(4)}")
    try:
        scratch.mkdir(parents=True)
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _flush(file: Path) -> None:
    with file.open("rb+") as opened:
        os.fsync(opened.fileno())


@contextmanager
def _explained(path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write to '{path}': {error.strerror or error}. Nothing was changed. Choose "
            "another place, or check the permissions and the free space there."
        ) from error
