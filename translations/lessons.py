"""A Chinese lesson is the English notebook with the words of `zh/<its name>.md` put in.

docs/translating.md describes that file.
"""

import ast
import copy
import hashlib
import re
from pathlib import Path

WORDS = Path(__file__).parent / "zh"
BLOCK = re.compile(r"^```python\n(.*?)^```", re.S | re.M)
EMPTY_BLOCK = "```python\n```"
SETTINGS = {
    "import em_tutor as em": 'em.set_language("zh")',
    "import matplotlib.pyplot as plt": 'plt.rcParams["font.family"] = em.plots.fonts()',
}


def fingerprint(cell):
    """Of an English cell's prose, whatever its code blocks hold and wherever its lines break."""
    words = BLOCK.sub(EMPTY_BLOCK, cell.source).split()
    return hashlib.sha256(" ".join(words).encode()).hexdigest()[:8]


def read(name):
    """The translated cells, each after its fingerprint, and the phrases to replace in the code."""
    text = path.read_text("utf-8") if (path := WORDS / f"{name}.md").exists() else ""
    prose, _, code = text.partition("<!-- code -->")
    _, *parts = re.split(r"(?m)^<!-- ([0-9a-f]{8}) -->$", prose)
    cells = [(mark, text.strip()) for mark, text in zip(parts[::2], parts[1::2], strict=True)]
    return cells, dict(re.findall(r"(?m)^- (.+)\n\+ (.+)$", code))


def translated(english, name):
    """Raises a ValueError if the English has changed since it was translated."""
    (cells, phrases), notebook = read(name), copy.deepcopy(english)
    prose = [cell for cell in notebook.cells if cell.cell_type == "markdown"]
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    _check_prose(prose, [mark for mark, _ in cells], name)
    unused = set(phrases)
    pattern = "|".join(map(re.escape, sorted(phrases, key=len, reverse=True))) or "(?!)"

    def reworded(source):
        unused.difference_update(re.findall(pattern, source))
        return re.sub(pattern, lambda found: phrases[found[0]], source)

    for cell, (_, text) in zip(prose, cells, strict=True):
        first, *rest = text.split(EMPTY_BLOCK)
        blocks = (f"```python\n{reworded(block)}```" for block in BLOCK.findall(cell.source))
        cell.source = first + "".join(a + b for a, b in zip(blocks, rest, strict=True))
    for cell in code:
        cell.source = reworded(cell.source)
    if unused:
        raise ValueError(f"zh/{name}.md translates {sorted(unused)}, which the code no longer has.")
    for imported, setting in reversed(SETTINGS.items()):
        for cell in [cell for cell in code if imported in cell.source][:1]:
            cell.source = _after_the_imports(cell.source, setting)
    return notebook


def _check_prose(prose, marks, name):
    for cell in prose:
        if (mark := fingerprint(cell)) not in marks:
            raise ValueError(
                f"The cell that begins {cell.source[:50]!r} is new or has changed. Translate it in "
                f"zh/{name}.md, under <!-- {mark} -->."
            )
    if list(map(fingerprint, prose)) != marks:
        raise ValueError(f"zh/{name}.md has a cell too many, or has them in another order.")


def _after_the_imports(source, setting):
    imports = [s for s in ast.parse(source).body if isinstance(s, ast.Import | ast.ImportFrom)]
    lines = source.split("\n")
    lines.insert(imports[-1].end_lineno, f"\n{setting}")
    return "\n".join(lines)
