import ast
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "em_tutor"
LAYERS = [  # from the bottom up
    "textbook", "wording", "frozen", "numerals", "palette", "checks", "markup", "datasets",
    "sparse", "data", "text", "models", "engine", "explaining", "plots", "practice", "player",
    "files", "widgets", "lessons", "shell", "cli", "__main__", "__init__",
]  # fmt: skip


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_imports_point_down_and_never_at_pyplot():
    for path in PACKAGE.rglob("*.py"):
        own = LAYERS.index(path.relative_to(PACKAGE).parts[0].removesuffix(".py"))
        for name in imports(path):
            assert "pyplot" not in name, path
            if name.startswith("em_tutor."):
                assert LAYERS.index(name.split(".")[1]) <= own, (path, name)


@pytest.mark.parametrize("call", ["em.explain(em.fit(em.ThreeCoins(.5, .6, .3), [1, 0, 1]), 0)"])
def test_fitting_loads_no_heavy_library(call):
    heavy = "{'matplotlib', 'ipywidgets', 'pandas'} & set(sys.modules)"
    script = f"import sys, em_tutor as em; {call}; print({heavy})"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
