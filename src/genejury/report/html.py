"""Fill a template, with its figures inside it. All values are escaped."""

import base64
import hashlib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from genejury import __version__
from genejury.report.layout import HALF
from genejury.report.outcome import Caption
from genejury.report.tables import shortened


class Picture(NamedTuple):
    """An SVG as an image, so that nothing in it can reach the page."""

    title: str
    guide: str
    source: str
    is_wide: bool


def pictures(
    plates: Iterable[tuple[str, Caption, Any]], folder: Path | None = None
) -> dict[str, Picture]:
    """With a `folder`, each `Plate` is also saved under its figures/ as SVG and PNG."""
    drawn = {}
    for name, caption, plate in plates:
        svg = plate.svg()
        if folder is not None:
            (folder / "figures").mkdir(exist_ok=True)
            (folder / "figures" / f"{name}.svg").write_bytes(svg)
            (folder / "figures" / f"{name}.png").write_bytes(plate.png())
        source = f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
        drawn[name] = Picture(*caption, source, plate.get_figwidth() > HALF)
    return drawn


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("genejury.report"),
        autoescape=True,
        optimized=False,  # a template is compiled to be used once
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    style, script = (
        (files("genejury.report") / "templates" / name).read_text("utf-8")
        for name in ("page.css", "page.js")
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    environment.globals.update(style=style, script=script, digest=digest, version=__version__)
    environment.filters["shortened"] = shortened
    return environment


def render(template: str, **values: Any) -> str:
    page = _environment().get_template(template).render(values)
    return page.encode("utf-8", "replace").decode()  # a file's name may hold lone surrogates
