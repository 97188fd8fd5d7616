"""A path in, its bytes or its text out."""

import codecs
import unicodedata
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from xopen import xopen

from genejury.errors import InputError, as_path, listed
from genejury.io.tables.limits import check_memory

_COMPRESSED = {".gz", ".bgz", ".bz2", ".xz", ".zst", ".zip"}
_UNMEASURED = 2**28  # more decompressed bytes than this are counted before they are kept
_DECODING_COPIES = 4  # the bytes before and after, and two for each character between them
_SIGNATURES = {
    b"PAR1\x15": "Parquet",  # with the start of its first page, since PAR1 is also a gene
    b"PK\x03\x04": "Excel",
    b"\xd0\xcf\x11\xe0": "Excel",
    b"\x89HDF": "HDF5",
    b"MATLAB 5.0 MAT": "MATLAB",
}
_PACKED = {b"\x1f\x8b": "gz", b"BZh": "bz2", b"\xfd7zXZ": "xz", b"\x28\xb5\x2f\xfd": "zst"}


def existing(source: str | Path, *, may_be_folder: bool = False) -> Path:
    """The path of a file that exists and holds something."""
    path = as_path(source)
    with reading(path, "a file"):
        if path.is_dir():
            if may_be_folder:
                return path
            raise InputError(f"{path} is a folder. Give the file inside it.")
        if not path.exists():
            raise InputError(f"There is no file {path}. Check the spelling and the folder.")
        if not path.is_file():
            raise InputError(f"{path} is a pipe or a device. Save the data to a file first.")
        if not path.stat().st_size:
            raise InputError(f"{path} is empty. Export or download it again.")
    return path


def bare(path: Path) -> Path:
    """The path without the suffix of its compression."""
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path


@contextmanager
def reading(path: Path, form: str) -> Iterator[None]:
    """Turn a library's failure on a damaged file into an InputError; each raises its own kinds."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except PermissionError:
        raise InputError(f"{path} may not be read. Check its permissions.") from None
    except Exception as error:
        reason = " ".join(str(error).split())[:200]
        raise InputError(
            f"{path.name} cannot be read as {form} ({reason}). It may be damaged or cut off: "
            "export or download it again."
        ) from error


def read_bytes(path: Path) -> bytes:
    """The file's content, decompressed."""
    stored = path.stat().st_size
    check_memory(path.name, 2 * stored)
    with reading(path, "a plain or compressed file"):
        most = max(stored + 1, _UNMEASURED)
        with _open(path) as stream:
            data = stream.read(most)
            size = len(data)
            while True:
                check_memory(f"{path.name}, once decompressed,", 2 * size)
                if not (more := len(stream.read(2**24))):
                    break
                data, size = b"", size + more
        if size == len(data):
            return data
        with _open(path) as stream:
            return stream.read(size)


def _start(path: Path) -> bytes:
    with reading(path, "a file"), path.open("rb") as stream:
        return stream.read(16)


def _marked(start: bytes, marks: dict[bytes, str]) -> Any:
    return next((form for mark, form in marks.items() if start.startswith(mark)), None)


def _is_archive(path: Path) -> bool:
    """A workbook is a zip file too, so here the name has to tell."""
    return path.suffix.lower() == ".zip" and _start(path).startswith(b"PK")


def _open(path: Path) -> IO[bytes]:
    """The first bytes show the compression, since a browser may unpack a file and keep its name."""
    if not _is_archive(path):
        packing = _marked(_start(path), _PACKED)
        return xopen(path, "rb", threads=0, format=packing) if packing else path.open("rb")
    with zipfile.ZipFile(path) as archive:
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
        if len(names) != 1:
            raise InputError(f"{path.name} holds {listed(names)}. Unpack it and give one file.")
        return archive.open(names[0])


def opening(path: Path) -> bytes:
    """The start of the file's content. Refuses what is compressed, and cannot be read so."""
    with reading(path, "a plain or compressed file"), _open(path) as stream:
        start = stream.read(512)
    if start[257:262] == b"ustar":
        raise InputError(f"{path.name} is a tar archive. First unpack it, and give what it holds.")
    if (form := _marked(start, _SIGNATURES)) and not container(path):
        raise InputError(f"{path.name} is a compressed {form} file. First unpack it.")
    return start


def read_text(path: Path) -> bytes:
    """The file's text, as UTF-8."""
    if form := _marked(opening(path), _SIGNATURES):
        raise InputError(f"{path.name} is in {form}'s binary format, where text was expected.")
    data = read_bytes(path)
    if not data.isascii():
        check_memory(f"{path.name}, once decoded,", _DECODING_COPIES * len(data))
        wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        try:
            text = data.decode("utf-16" if wide else "utf-8-sig")
        except UnicodeDecodeError:  # as Excel on Windows saves a CSV file
            text = data.removeprefix(codecs.BOM_UTF8).decode("cp1252", "replace")
        data = unicodedata.normalize("NFC", text).encode()
    if data.count(b"\0", 0, 4096) > max(4, min(len(data), 4096) // 50):
        raise InputError(
            f"{path.name} is not text, nor a format that genejury knows; or it is UTF-16 without "
            "a byte-order mark. Save it as CSV (UTF-8), Excel or Parquet."
        )
    if data.startswith(b"version https://git-lfs"):
        raise InputError(f"{path.name} is a Git LFS pointer. Fetch the data with `git lfs pull`.")
    return data


def container(path: Path) -> str | None:
    """The binary format that a file's first bytes show, whatever it is called; None for text."""
    return None if _is_archive(path) else _marked(_start(path), _SIGNATURES)
