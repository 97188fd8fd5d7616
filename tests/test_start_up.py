import subprocess
import sys

import pytest

HEAVY = {"numpy", "pandas", "scipy", "sklearn", "numba", "matplotlib", "pyarrow", "jinja2"}
HELP = """from genejury.cli.app import app
for command in [[], *([c.name or c.callback.__name__] for c in app.registered_commands)]:
    app([*command, "--help"], standalone_mode=False)"""


@pytest.mark.parametrize("script", ["import genejury", HELP], ids=["import", "help"])
def test_starting_loads_nothing_heavy(script):
    script += "\nimport sys; print(); print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    loaded = set(printed.splitlines()[-1].decode().split())
    assert "genejury" in loaded
    assert not loaded & HEAVY
