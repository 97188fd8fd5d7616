"""What is needed to repeat a run."""

import hashlib
import platform
from collections.abc import Iterable
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Any

from genejury import __version__
from genejury.arrays import Floats
from genejury.io.names import repeated
from genejury.io.output.folder import checksum

_LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn", "pandas")


def describe_run(
    seed: int, sources: Iterable[Path], values: Floats, command: str | None
) -> dict[str, Any]:
    """`values` is the matrix as it was used, which identifies data that came from no file."""
    inside = (sorted(path.rglob("*")) if path.is_dir() else [path] for path in sources)
    files = [path for path in dict.fromkeys(chain.from_iterable(inside)) if path.is_file()]
    # Salmon calls every sample's file quant.sf, in a folder named for the sample.
    shared = repeated([path.name for path in files])
    names = [f"{p.parent.name}/{p.name}" if p.name in shared else p.name for p in files]
    return {
        "command": command,
        "seed": seed,
        "versions": {
            "genejury": __version__,
            "python": platform.python_version(),
            **{library: version(library) for library in _LIBRARIES},
        },
        "inputs": [
            {"file": name, "sha256": checksum(path)}
            for name, path in zip(names, files, strict=True)
        ],
        "matrix_sha256": hashlib.sha256(values.data).hexdigest(),
    }
