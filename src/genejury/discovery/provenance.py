"""What is needed to repeat a run."""

import hashlib
import platform
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from genejury import __version__
from genejury.arrays import Floats
from genejury.io.output.folder import checksum

_LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn", "pandas")


def describe_run(
    seed: int, sources: Iterable[Path], values: Floats, command: str | None
) -> dict[str, Any]:
    """`values` is the matrix as it was used, which identifies data that came from no file."""
    files = [path for path in dict.fromkeys(sources) if path.is_file()]
    return {
        "command": command,
        "seed": seed,
        "versions": {
            "genejury": __version__,
            "python": platform.python_version(),
            **{library: version(library) for library in _LIBRARIES},
        },
        "inputs": [{"file": path.name, "sha256": checksum(path)} for path in files],
        "matrix_sha256": hashlib.sha256(values.data).hexdigest(),
    }
