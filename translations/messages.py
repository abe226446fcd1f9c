"""Bring `zh/messages.po` up to date with the source, and compile it into the package.

python -m translations.messages
"""

import io
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po

ROOT = Path(__file__).parents[1]
PO = ROOT / "translations" / "zh" / "messages.po"
MO = ROOT / "em_tutor" / "language" / "zh.mo"
METHODS = [("**.py", "python"), ("**.html", "jinja2")]
KEYWORDS = {"tr": None, "refusal": None, "N_": None, "plural": (1, 2), "forms": (1, 2)}
KEYWORDS |= {"tr_as": ((1, "c"), 2)}


def in_the_source():
    catalogue, options = Catalog("zh"), {"**.html": {"silent": "false"}}
    for path, _, message, _, sense in extract_from_dir(
        ROOT / "em_tutor", METHODS, options, KEYWORDS
    ):
        if message:
            catalogue.add(message, locations=[(path, None)], context=sense)
    return catalogue


def committed():
    with PO.open("rb") as file:
        return read_po(file)


def compiled(catalogue):
    write_mo(file := io.BytesIO(), catalogue)
    return file.getvalue()


def untranslated(catalogue):
    """New messages, and changed ones, which Babel marks as fuzzy."""
    return [m.id for m in catalogue if m.id and (m.fuzzy or not "".join(m.string))]


if __name__ == "__main__":
    chinese = committed()
    chinese.update(in_the_source(), update_creation_date=False)
    with PO.open("wb") as file:
        write_po(file, chinese, width=0, ignore_obsolete=True, include_lineno=False)
    MO.write_bytes(compiled(committed()))
    print(*untranslated(chinese), sep="\n")
