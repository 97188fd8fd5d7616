"""Every public name, and every public method that we define, has numpydoc that fits it."""

import ast
import inspect

import pytest
from numpydoc.docscrape import NumpyDocString
from public import PUBLIC, parameters_of

import genejury as gj


def entries(section):
    """One (name, type, description) for each name, also where `a, b : int` joins several."""
    return [
        (name.strip().lstrip("\\*"), entry.type, "".join(entry.desc))
        for entry in section
        for name in entry.name.split(",")
    ]


def agrees(written, default):
    if repr(default) == "<factory>":  # of a dataclass, whose signature does not show the value
        return bool(written)
    try:
        value = ast.literal_eval(written)
    except (ValueError, SyntaxError):
        return written == repr(default)
    return value == default and isinstance(value, bool) == isinstance(default, bool)


def faults(subject, needs_example):
    doc = NumpyDocString(inspect.getdoc(subject) or "")
    if not "".join(doc["Summary"]):
        yield "no summary"
    written, attributes = entries(doc["Parameters"]), entries(doc["Attributes"])
    is_class = inspect.isclass(subject)
    # Users read a result class and never build one, so it lists attributes instead.
    is_result = is_class and attributes and not written and not hasattr(subject, "get_params")
    real = {} if is_result else parameters_of(subject)
    if (names := [name for name, _, _ in written]) != list(real):
        yield f"documents {names}, but takes {list(real)}"
    for name, kind, description in written + attributes:
        if not kind.partition("default=")[0].strip(" ,") or not description:
            yield f"{name} needs a type and, below it, a description"
    for name, kind, _ in written:
        _, has_default, default = kind.partition("default=")
        if name not in real:
            continue
        if real[name].default is inspect.Parameter.empty:
            if has_default:
                yield f"{name} has no default"
        elif not agrees(default, real[name].default):
            yield f"{name} needs default={real[name].default!r}"
    returns = not is_class and inspect.signature(subject).return_annotation not in (None, "None")
    if returns and not (doc["Returns"] or doc["Yields"]):
        yield "no Returns"
    if needs_example and not any(line.startswith(">>>") for line in doc["Examples"]):
        yield "no Examples"


@pytest.mark.parametrize("name", PUBLIC)
def test_the_docstring_fits(name):
    found = list(faults(PUBLIC[name], needs_example=name in gj.__all__))
    assert not found, "\n".join(found)


@pytest.mark.parametrize(
    ("right", "wrong", "fault"),
    [
        ("X :", "Z :", "documents ['Z', 'size'], but takes ['X', 'size']"),
        ("X : array", "X", "X needs a type and, below it, a description"),
        ("X : array", "X : array, default=None", "X has no default"),
        ("default=1", "default=2", "size needs default=1"),
        ("default=1", "default=True", "size needs default=1"),
        (", default=1", "", "size needs default=1"),
        ("Returns\n-------", "Notes\n-----", "no Returns"),
        (">>> ", "", "no Examples"),
    ],
)
def test_each_fault_is_found(right, wrong, fault):
    def subject(X, size=1): ...

    subject.__doc__ = (
        "Summary.\n\nParameters\n----------\nX : array\n    Values.\nsize : int, default=1\n"
        "    Genes.\n\nReturns\n-------\nint\n\nExamples\n--------\n>>> subject([])"
    )
    assert not list(faults(subject, True))
    subject.__doc__ = subject.__doc__.replace(right, wrong)
    assert list(faults(subject, True)) == [fault]
