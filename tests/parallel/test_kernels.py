"""The cache of compiled kernels, tried on modules made for the purpose."""

import importlib
import sys

import numba
import pytest

CALLEE = """from genejury.parallel.kernels import kernel
@kernel
def step(x):
    return x + {}
"""
CALLER = """from made_callee import step
from made_numbers import FACTOR
from genejury.parallel.kernels import kernel
@kernel
def run(x):
    return FACTOR * step(x)
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Writes the modules, and imports the caller as a new process would."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    for variable in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    (tmp_path / "made_caller.py").write_text(CALLER)

    def fresh(added=1, factor=1):
        (tmp_path / "made_callee.py").write_text(CALLEE.format(added))
        (tmp_path / "made_numbers.py").write_text(f"FACTOR = {factor}")
        for name in ("made_caller", "made_callee", "made_numbers"):
            sys.modules.pop(name, None)
        importlib.invalidate_caches()
        return importlib.import_module("made_caller").run

    return fresh


def test_an_edit_in_another_file_is_never_served_from_the_cache(install):
    assert install()(1) == 2
    assert install(added=2)(1) == 3
    assert install(added=2, factor=10)(1) == 30


@pytest.mark.parametrize("blocked", [(), ("__pycache__",), ("__pycache__", "home")])
def test_kernels_compile_when_used_and_are_cached_wherever_they_can_be(install, tmp_path, blocked):
    for name in blocked:  # a file in a folder's place stops even the superuser
        (tmp_path / name).touch()
    first = install()
    assert not first.signatures
    assert first(1) == 2
    second = install()
    assert second(1) == 2
    assert bool(second.stats.cache_hits) == ("home" not in blocked)
