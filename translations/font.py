"""Cut the package's Chinese fonts out of Noto Sans CJK, as Debian's fonts-noto-cjk has it.

python -m translations.font /usr/share/fonts/opentype/noto
"""

import sys
from pathlib import Path

from fontTools import subset
from fontTools.ttLib import TTCollection

from translations.messages import ROOT, committed

FONTS = ROOT / "em_tutor" / "plots" / "fonts"
FAMILY = "em-tutor Hanzi"
PUNCTUATION = "\u3000、。《》「」【】！（），：；？～"


def in_messages():
    letters = {letter for message in committed() for letter in "".join(message.string)}
    return {letter for letter in letters if letter > "\u2e80"}


def everyday():
    """Level 1 of GB 2312, its 3,755 commonest characters, for the names in users' own tables."""
    codes = (bytes([row, cell]) for row in range(0xB0, 0xD8) for cell in range(0xA1, 0xFF))
    return {code.decode("gb2312") for code in codes if code <= b"\xd7\xf9"}


def cut(source, letters, path):
    fonts = TTCollection(source, recalcTimestamp=False).fonts
    (font,) = (each for each in fonts if each["name"].getDebugName(1) == "Noto Sans CJK SC")
    options = subset.Options(hinting=False, layout_features=[], name_IDs=[0, 1, 2, 4, 6, 13, 14])
    options.drop_tables += ["BASE", "GPOS", "GSUB", "VORG", "vhea", "vmtx"]
    cutter = subset.Subsetter(options)
    cutter.populate(text="".join(letters))
    cutter.subset(font)
    plain = FAMILY.replace(" ", "-")
    for name in font["name"].names:
        if name.nameID in (1, 4, 6):
            name.string = plain if name.nameID == 6 else FAMILY
    names = font["CFF "].cff
    names.fontNames[0], names[0].FamilyName, names[0].FullName = plain, FAMILY, FAMILY
    font.save(path)


if __name__ == "__main__":
    letters = in_messages() | everyday() | set(PUNCTUATION)
    cut(Path(sys.argv[1], "NotoSansCJK-Regular.ttc"), letters, FONTS / "hanzi.otf")
