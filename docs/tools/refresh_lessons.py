"""Run lessons, in both languages, and store their outputs in the form that is committed.

    python -m docs.tools.refresh_lessons [notebooks/01_three_coins.ipynb ...]

A stored lesson keeps each widget's picture, and not the widget, which dies with its kernel.
"""

import os
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from translations.lessons import translated

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
METADATA = {
    "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
    "language_info": {"name": "python"},
}


def store(notebook, path):
    client = NotebookClient(
        notebook, kernel_name="python3", record_timing=False, coalesce_streams=True
    )
    client.execute(env=os.environ | {"EM_TUTOR_LANGUAGE": "en"})
    notebook.metadata = nbformat.from_dict(METADATA)
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        for output in cell.get("outputs", []):
            output.get("data", {}).pop(WIDGET_VIEW, None)
        if cell.cell_type == "code":  # that leaves an empty output, as a progress bar does
            cell.outputs = [output for output in cell.outputs if output.get("data") != {}]
    nbformat.write(notebook, path)
    print(path)


if __name__ == "__main__":
    for name in [Path(path).name for path in sys.argv[1:] or sorted(NOTEBOOKS.glob("*.ipynb"))]:
        store(english := nbformat.read(NOTEBOOKS / name, as_version=4), NOTEBOOKS / name)
        store(translated(english, Path(name).stem), NOTEBOOKS / "zh" / name)
