"""Messages name an option through `option`, which spells it for the command or for Python."""

import ast
import re
from pathlib import Path

import pytest
from public import PUBLIC, parameters_of
from typer.main import get_command

import genejury as gj
from genejury.cli.app import app
from genejury.errors import Interface, option
from genejury.io.lists.ranked import ListRequest

ROOT = Path(gj.__file__).parent
FILES = sorted(path for path in ROOT.rglob("*") if path.is_file() and path.suffix != ".pyc")
TREES = {path: ast.parse(path.read_bytes()) for path in FILES if path.suffix == ".py"}
TEMPLATES = {
    path: path.read_text(encoding="utf-8")
    for path in FILES
    if path.suffix in (".html", ".jinja", ".j2", ".md", ".txt", ".js")
}
FLAG = re.compile(r"(?<![\w-])(?<!var\()--[a-z{][\w-]*")  # var(--ink) is CSS


def strings(node):
    """Each string's line and text, with a brace for each field of an f-string."""
    if isinstance(node, ast.FunctionDef) and node.name == "option":
        return
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.lineno, node.value
    if isinstance(node, ast.JoinedStr):
        parts = (part.value if isinstance(part, ast.Constant) else "{" for part in node.values)
        yield node.lineno, "".join(parts)
    for child in ast.iter_child_nodes(node):
        yield from strings(child)


def option_calls():
    """The place, the keyword and any literal value, wherever the keyword is written out."""
    for path, tree in TREES.items():
        imports = (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom))
        if not any(alias.name == "option" for node in imports for alias in node.names):
            continue
        for node in ast.walk(tree):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "option":
                keyword, value, *_ = (getattr(arg, "value", None) for arg in [*node.args, None])
                if isinstance(keyword, str):
                    yield f"{path.relative_to(ROOT)}:{node.lineno}", keyword, value
    for path, text in TEMPLATES.items():
        for keyword, off in re.findall(r"""\boption\(["'](\w+)["'](, [Ff]alse)?""", text):
            yield str(path.relative_to(ROOT)), keyword, False if off else None


def test_no_flag_is_spelled_by_hand_outside_the_command():
    texts = {path: strings(tree) for path, tree in TREES.items()}
    texts |= {path: enumerate(text.splitlines(), 1) for path, text in TEMPLATES.items()}
    found = {
        f"{path.relative_to(ROOT)}:{line} {flag}"
        for path, lines in texts.items()
        if ROOT / "cli" not in path.parents
        for line, text in lines
        for flag in FLAG.findall(text)
    }
    assert not found, "\n".join(sorted(found))


@pytest.mark.parametrize(
    ("code", "is_flag"),
    [('"Give --max-genes."', True), ('f"Give --{name}."', True), ('"--"', False)],
)
def test_a_flag_is_recognised(code, is_flag):
    assert any(FLAG.search(text) for _, text in strings(ast.parse(code))) is is_flag


def test_every_option_exists_in_the_command_and_in_python(monkeypatch):
    monkeypatch.setattr(Interface, "is_command", True)
    commands = get_command(app).commands.values()
    flags = {flag for c in commands for p in c.params for flag in (*p.opts, *p.secondary_opts)}
    keywords = {name for subject in PUBLIC.values() for name in parameters_of(subject)}
    keywords |= set(parameters_of(ListRequest))  # only the command reads ranked lists
    calls, found = list(option_calls()), []
    for place, keyword, value in calls:
        if (flag := option(keyword, value).split()[0]) not in flags:
            found.append(f"{place}: no command has {flag}")
        if keyword not in keywords:
            found.append(f"{place}: no public function takes {keyword}")
    assert calls
    assert not found, "\n".join(found)
