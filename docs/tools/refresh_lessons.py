"""Run lessons and store their outputs in the form that is committed.

    python docs/tools/refresh_lessons.py [notebooks/01_three_coins.ipynb ...]

A stored lesson keeps each widget's picture, and not the widget, which dies with its kernel.
"""

import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
METADATA = {
    "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
    "language_info": {"name": "python"},
}


def refresh(path):
    notebook = nbformat.read(path, as_version=4)
    client = NotebookClient(
        notebook, kernel_name="python3", record_timing=False, coalesce_streams=True
    )
    client.execute()
    notebook.metadata = nbformat.from_dict(METADATA)
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        for output in cell.get("outputs", []):
            output.get("data", {}).pop(WIDGET_VIEW, None)
        if cell.cell_type == "code":  # that leaves an empty output, as a progress bar does
            cell.outputs = [output for output in cell.outputs if output.get("data") != {}]
    nbformat.write(notebook, path)


if __name__ == "__main__":
    everything = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
    for path in sys.argv[1:] or everything:
        refresh(path)
        print(path)
