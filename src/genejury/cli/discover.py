"""`genejury discover` and `genejury demo`."""

import inspect
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from genejury.cli.common import Force, Jobs, Scheduler, Seed, typed_command
from genejury.cli.console import offering_to_resume, progress_bar, say
from genejury.cli.findings import show_findings
from genejury.cli.inputs import Inputs, Matrices, StudyFile, with_inputs
from genejury.errors import InputError
from genejury.io.output.folder import check_folder
from genejury.workflows.discover.settings import VALUE_TYPES, Settings

if TYPE_CHECKING:
    from genejury.io.cohort import Cohort
    from genejury.workflows.study_file import StudyCohorts

_FURTHER = "Further questions"
_LAST_OPTIONS = 6  # of the command's own, which its help lists after the settings
Output = Annotated[
    Path, typer.Option("--output", "-o", metavar="DIR", help="Folder for the results.")
]


def _with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Give the command an option for each of `Settings`, which arrive in its ``**options``."""
    signature = inspect.signature(command)
    *own, _ = (p.replace(kind=p.KEYWORD_ONLY) for p in signature.parameters.values())
    for setting in fields(Settings):
        if about := setting.metadata:
            # Naming a switch that is off by default leaves out its --no- form.
            names = [f"--{setting.name.replace('_', '-')}"] * (setting.default is False)
            flag = typer.Option(
                *names,
                metavar=about["metavar"],
                help=about["help"],
                rich_help_panel=about["section"],
            )
            value_type = VALUE_TYPES[about["metavar"]][0]
            annotation: Any = Annotated[value_type | None, flag]
            parameter = own[0].replace(
                name=setting.name, default=setting.default, annotation=annotation
            )
            own.insert(-_LAST_OPTIONS, parameter)
    command.__signature__ = signature.replace(parameters=own)  # type: ignore[attr-defined]
    return command


@with_inputs
@_with_settings
def discover(
    *,
    matrices: Matrices = None,
    output: Output,
    inputs: Inputs,
    study: StudyFile = None,
    force: Force = False,
    test_samples: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The test set's sample sheet.", rich_help_panel=_FURTHER),
    ] = None,
    test_label: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN",
            help="Its label or outcome column, if not as for training.",
            rich_help_panel=_FURTHER,
        ),
    ] = None,
    test_option: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=VALUE",
            help="An input option for it alone: annotation=GPL570.annot.gz. May be repeated.",
            rich_help_panel=_FURTHER,
        ),
    ] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    **options: Any,
) -> None:
    """Find a gene signature, judge it honestly, and save a model and a report."""
    if lists := options["signature"]:  # in a list, a bare word would stand for one gene
        options["signature"] = lists[0] if len(lists) == 1 else list(map(_file_or_names, lists))
    # This refuses a bad option before a large file is read. A study file may hold the test set.
    stand_in: dict[str, Any] = {"test_set": study} if study and not options["split"] else {}
    Settings(**options | stand_in)
    if options["test_set"] is None and (test_samples or test_label or test_option):
        raise InputError(
            "--test-samples, --test-label and --test-option are for a second cohort. Give "
            "--test-set."
        )

    def read() -> "Cohort":
        own = _test_options(test_option or [])
        own |= {} if test_samples is None else {"samples": [test_samples]}
        cohorts = inputs.read_study(matrices, study, jobs)
        test = cohorts.test
        if options["test_set"] is not None:
            own["matrix"] = Path(options["test_set"])
            test = _read_test_set(cohorts, own, test_label, jobs)
        options["test_set"] = test
        return cohorts.training

    options |= {"random_state": seed, "n_jobs": jobs, "cluster": scheduler}
    _run(read, options, output, force)


def _file_or_names(text: str) -> str | list[str]:
    from genejury.io.lists.plain import read_names

    return text if os.path.isfile(text) else read_names(text)


def demo(
    output: Output = Path("genejury-demo"),
    outcome: Annotated[
        str,
        typer.Option(
            metavar="classes|survival|continuous",
            help="The kind of outcome. The data for the last two are simulated.",
        ),
    ] = "classes",
    force: Force = False,
    jobs: Jobs = None,
) -> None:
    """Run the main job on Golub's leukaemia data, which ships with the package."""

    def read() -> "Cohort":
        from genejury.workflows.demo import load_demo

        return load_demo(outcome)

    # The demo's own folder may be written again; one that the user named follows the rule.
    _run(read, {"n_jobs": jobs}, output, force or output == Path("genejury-demo"))


def _test_options(pairs: list[str]) -> dict[str, Any]:
    """The input options in KEY=VALUE texts. A bare KEY is a switch, as collapse is."""
    from genejury.workflows.study_file import checked_options

    given: dict[str, list[str]] = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals and key.lstrip("-") != "collapse":
            raise InputError(
                f"--test-option takes KEY=VALUE, as in annotation=GPL570.annot.gz, not {pair!r}."
            )
        given.setdefault(key, []).append(value if equals else "true")
    return checked_options({key: v if v[1:] else v[0] for key, v in given.items()})


def _read_test_set(
    study: "StudyCohorts", own: dict[str, Any], label: str | None, jobs: int | None
) -> "Cohort":
    from genejury.outcomes.suitability import KIND_WORDS
    from genejury.workflows.study_file import read_test_set

    training, shared = study.training, study.options
    if study.test is not None:
        raise InputError("The study file has a [test] table too. Remove it, or --test-set.")
    if label is not None and training.outcome == "survival":
        raise InputError(
            "--test-label names one column, and survival has two. Give --test-option time=COLUMN "
            "and --test-option event=COLUMN instead."
        )
    if label is not None:
        column = KIND_WORDS[training.outcome].read_options[0]
        own = {column: label, "label_pattern": None} | own
    options = shared | own
    by_pattern = options.get("label_pattern") and not options.get("label")
    if own.get("samples") and by_pattern and "label_pattern" not in own:
        raise InputError(
            "The training classes come from --label-pattern, so it is not known which column of "
            "--test-samples holds the test classes. Name it with --test-label."
        )
    advice = (
        "It is read with the input options of training. --test-option KEY=VALUE changes one for "
        "the test set alone, and KEY= drops it."
    )
    return read_test_set(training, shared, own, jobs, advice)


def _run(read: Callable[[], "Cohort"], options: dict[str, Any], output: Path, force: bool) -> None:
    check_folder(output, force)
    from genejury.io.output.checkpoint import checkpoint_of

    options["checkpoint"] = checkpoint_of(output)
    with offering_to_resume(options["checkpoint"]), progress_bar() as progress:
        from genejury.workflows.discover.run import discover

        cohort = read()
        with _loading_matplotlib(options["n_jobs"]):
            result = discover(cohort, progress=progress, command=typed_command(), **options)
        progress("Writing the results", 1.0)
        result.save(output, force)
    show_findings(result)
    say(f"\nResults are in {output}: start with {output / 'report.html'}.")


@contextmanager
def _loading_matplotlib(jobs: int | None) -> Iterator[None]:
    """Load it for the report while the kernels run, unless the user has counted the threads."""
    from genejury.parallel.threads import thread_limit

    # Entering the outermost limit lists the loaded libraries, which deadlocks beside an import.
    with thread_limit(jobs), ThreadPoolExecutor(1) as loader:
        if jobs is None:
            loader.submit(import_module, "matplotlib.figure")
        yield
