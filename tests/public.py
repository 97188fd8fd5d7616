"""The public names of the package, and the public methods that it defines for them."""

import inspect

import genejury as gj
from genejury.estimators.contract import FitsResamples, SelectsResamples
from genejury.options import Options

# Our own packages and scikit-learn call these methods; users do not.
CONTRACT = {*vars(FitsResamples), *vars(SelectsResamples), *vars(Options)}


def _methods(cls):
    for name in dir(cls):
        is_internal = name.startswith("_") or (name in CONTRACT)
        method = None if is_internal else getattr(cls, name, None)
        if inspect.isroutine(method) and (method.__module__ or "").startswith("genejury"):
            yield method


def _public():
    names = {name: getattr(gj, name) for name in gj.__all__ if not name.startswith("_")}
    classes = [c for c in names.values() if inspect.isclass(c) and not issubclass(c, Exception)]
    return names | {method.__qualname__: method for cls in classes for method in _methods(cls)}


def parameters_of(subject):
    if inspect.isclass(subject) and inspect.ismethoddescriptor(subject.__init__):
        return {}  # it has no __init__ of its own, as an exception
    return {name: p for name, p in inspect.signature(subject).parameters.items() if name != "self"}


PUBLIC = _public()
