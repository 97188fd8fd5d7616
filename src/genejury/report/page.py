"""The page of the main job, and its short form for a notebook."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

import genejury
from genejury.model import linear
from genejury.report import answers, assay, result_tables, unjudged, wording
from genejury.report.captions import captions
from genejury.report.citations import cited_in
from genejury.report.html import Picture, pictures, render
from genejury.report.kinds import report_of
from genejury.report.methods_paragraph import methods_paragraph, opening
from genejury.report.names import batch_noun_of, names_of, noun_of
from genejury.report.phrases import is_unproven, weighs_all
from genejury.report.topics import TOPICS

if TYPE_CHECKING:
    from genejury.workflows.discover.result import Discovery

_LONGEST_FORMULA = 60_000
_NOTEBOOK_GENES = 25


def page(found: Discovery, folder: Path | None = None) -> str:
    """The report. With a `folder`, its figures are saved there too."""
    template, methods = (
        ("unjudged.html", f"{opening(found)} {unjudged.explain(found).methods}")
        if found.confounded
        else ("discovery.html", methods_paragraph(found))
    )
    return render(
        template,
        **_first_screen(found),
        pictures=_pictures(found, captions(found), folder),
        own=report_of(found),
        say=wording,
        **TOPICS,
        tables=result_tables,
        formula=_formula(found),
        assay=assay,
        unproven=is_unproven(found),
        weighs_all=weighs_all(found),
        methods=methods,
        references=cited_in(methods),
        settings={
            name: value for name, value in found.settings.described().items() if value is not None
        },
    )


def notebook_view(found: Discovery) -> str:
    genes = min(len(found.genes), _NOTEBOOK_GENES)
    shown = [] if found.confounded else ["permutation", *[*report_of(found).figures()][:1]]
    return render(
        "notebook.html",
        **_first_screen(found),
        pictures=_pictures(found, shown),
        table=result_tables.gene_table(found, genes) if genes else None,
        remark=f"The {noun_of(found).many} were picked on these samples, so their effects are "
        + ("no evidence." if is_unproven(found) else "optimistic."),
    )


def _first_screen(found: Discovery) -> dict[str, Any]:
    text = wording.findings(found)
    four, concerns = answers.first_screen(found, text)
    return {
        "found": found,
        "text": text,
        "noun": noun_of(found),
        "names": names_of(found),
        "title": report_of(found).title(),
        "subtitle": wording.data_sentence(found),
        "answers": four,
        "concerns": concerns,
    }


def figure(found: Discovery, name: str) -> Any:
    return getattr(genejury, f"plot_{name}")(found)


def _pictures(
    found: Discovery, names: Collection[str], folder: Path | None = None
) -> dict[str, Picture]:
    offered = {name: caption for name, caption in captions(found).items() if name in names}
    return pictures(((name, text, figure(found, name)) for name, text in offered.items()), folder)


def _formula(found: Discovery) -> str:
    if found.model is None or not found.model.is_linear:
        return ""
    formula = linear.formula(found.model, names_of(found), noun_of(found), batch_noun_of(found))
    if len(formula) > _LONGEST_FORMULA:
        return 'Too long to print here. See genejury.load_model("model.json").formula().'
    return formula
