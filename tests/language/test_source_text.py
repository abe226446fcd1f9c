"""No English stands in the source outside a call that Babel extracts."""

import ast
import re
from pathlib import Path
from string import Formatter

import pytest

PACKAGE = Path(__file__).parents[2] / "em_tutor"
SOURCES = sorted(PACKAGE.rglob("*.py"))
TEMPLATES = {"tr": 1, "refusal": 1, "N_": 1, "plural": 2, "forms": 2, "tr_as": 2}  # arguments
PROSE = re.compile(
    r"\b[a-z]{2,} [a-z]{2,}\b|^(?!True|False)[A-Z][a-z]+\b(?![(=])| (?!ln)[a-z]{2,} "
)
EXEMPT = "# not shown"  # a comment for code, a pattern or a key that only looks like English


def is_text(node):
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def faults(path):
    source = path.read_text("utf-8")
    nodes, lines, passed = list(ast.walk(ast.parse(source))), source.split("\n"), set()
    for node in nodes:
        if isinstance(node, ast.Expr):  # a docstring
            passed.add(node.value)
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "count":
            passed.update(node.args[1:])
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__":
            passed.update(ast.walk(node))
        for annotation in (getattr(node, part, None) for part in ("annotation", "returns")):
            passed.update(ast.walk(annotation) if annotation else ())
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "TypeVar":
            passed.update(node.args)
        if isinstance(node, ast.Dict) and path.name == "nouns.py":
            passed.update(node.keys)
        if isinstance(node, ast.Call) and (name := getattr(node.func, "id", "")) in TEMPLATES:
            templates, given = node.args[: TEMPLATES[name]], {k.arg for k in node.keywords}
            passed.update(templates)
            if any(isinstance(each, ast.JoinedStr | ast.BinOp) for each in templates):
                yield node.lineno, "a template that is put together cannot be extracted"
            if is_text(templates[-1]) and name not in ("N_", "forms") and None not in given:
                fields = {part[1] for part in Formatter().parse(templates[-1].value)} - {None}
                if fields != given:
                    yield node.lineno, f"has the fields {fields}, but is given {given}"
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
            text = isinstance(node.left, ast.JoinedStr) or is_text(node.left)
            if text or getattr(getattr(node.left, "func", None), "id", "") in TEMPLATES:
                yield node.lineno, "text is multiplied: write a conditional expression"
    for node in nodes:
        english = is_text(node) and node not in passed and PROSE.search(node.value)
        if english and EXEMPT not in "".join(lines[node.lineno - 1 : node.end_lineno]):
            yield node.lineno, node.value


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: path.relative_to(PACKAGE).as_posix())
def test_every_sentence_can_be_translated(path):
    assert sorted(faults(path)) == []
