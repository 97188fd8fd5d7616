"""Rerun both published studies on a folder of data sets. Both are studies of classes."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from genejury.errors import InputError
from genejury.io.cohort import Cohort
from genejury.io.names import by_name
from genejury.io.output.folder import whole_folder
from genejury.io.vocabulary import squeezed
from genejury.workflows.compare.result import Comparison
from genejury.workflows.compare.run import compare

PUBLISHED_SETS = {
    "dittman2015": {
        "dlbcl",
        "prostate",
        "breast",
        "dlbclnih",
        "bcancer50k",
        "spira2007",
        "sotiriougrade",
    },
    "seijo2016": {"colon", "dlbcl", "cns", "leukemia", "lung", "prostate", "ovarian"},
}


def files_of(folder: Path) -> dict[str, Path]:
    """The data sets in a folder: every file but hidden ones and notes."""
    if not folder.is_dir():
        raise InputError(
            f"'{folder}' is not a folder. Give a folder with a file for each data set."
        )
    paths = [
        path
        for path in sorted(folder.iterdir())
        if path.is_file()
        and path.suffix.lower() not in (".md", ".names", ".cls", ".pdf")
        and not path.name.lower().startswith((".", "~", "readme", "license", "licence"))
    ]
    if not paths:
        raise InputError(f"'{folder}' holds no data sets. Put in a file for each, with its labels.")
    return by_name(paths)


def assign_to_studies(names: Iterable[str]) -> dict[str, list[str]]:
    """A set named as in one of the papers goes to that study; any other goes to both."""
    names, published = list(names), set().union(*PUBLISHED_SETS.values())
    studies = {
        study: [name for name in names if squeezed(name) in own or squeezed(name) not in published]
        for study, own in PUBLISHED_SETS.items()
    }
    return {study: sets for study, sets in studies.items() if sets}


def run_studies(
    cohorts: Mapping[str, Cohort], progress: Callable[[str, float], None], **options: Any
) -> dict[str, Comparison]:
    """Each preset on its data sets. `progress` is told the study and the share of all done."""
    studies = assign_to_studies(cohorts)

    def advance(number: int, study: str, done: int, total: int) -> None:
        progress(study, (number + done / total) / len(studies))

    return {
        study: compare(
            study,
            {name: cohorts[name] for name in names},
            progress=partial(advance, number, study),
            **options,
        )
        for number, (study, names) in enumerate(studies.items())
    }


def save_studies(results: Mapping[str, Comparison], folder: Path, force: bool) -> None:
    """A sub-folder for each study; all appear, or none."""
    with whole_folder(folder, force) as fresh:
        for study, result in results.items():
            (fresh / study).mkdir()
            result.write_into(fresh / study)
