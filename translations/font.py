"""Cut the package's Chinese font out of Noto Sans CJK, as Debian's fonts-noto-cjk has it.

python -m translations.font /usr/share/fonts/opentype/noto
"""

import sys
from pathlib import Path

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.cu2quPen import Cu2QuPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTCollection

from em_tutor.plots.lettering import HANZI
from translations.messages import ROOT, committed

FONTS = ROOT / "em_tutor" / "plots" / "fonts"
PUNCTUATION = "\u3000、。《》「」【】！（），：；？～"


def in_messages():
    letters = {letter for message in committed() for letter in "".join(message.string)}
    return {letter for letter in letters if letter > "\u2e80"}


def everyday():
    """Level 1 of GB 2312, its 3,755 commonest characters, for the names in users' own tables."""
    codes = (bytes([row, cell]) for row in range(0xB0, 0xD8) for cell in range(0xA1, 0xFF))
    return {code.decode("gb2312") for code in codes if code <= b"\xd7\xf9"}


def cut(source, letters, path):
    """With TrueType outlines: matplotlib before 3.11 puts Noto's own into a PDF wrongly."""
    fonts = TTCollection(source).fonts
    (noto,) = (each for each in fonts if each["name"].getDebugName(1) == "Noto Sans CJK SC")
    outlines, everything = noto.getGlyphSet(), noto.getBestCmap()
    names = {code: everything[code] for code in sorted(map(ord, letters))}
    glyphs, metrics = {}, {}
    for name in ".notdef", *names.values():
        pen = TTGlyphPen(None)
        outlines[name].draw(Cu2QuPen(pen, max_err=2, reverse_direction=True))
        glyphs[name], metrics[name] = pen.glyph(dropImpliedOnCurves=True), noto["hmtx"][name]
    font = FontBuilder(noto["head"].unitsPerEm)
    font.setupGlyphOrder(list(glyphs))
    font.setupCharacterMap(names)
    font.setupGlyf(glyphs)
    font.setupHorizontalMetrics(metrics)
    font.setupHorizontalHeader(ascent=noto["hhea"].ascent, descent=noto["hhea"].descent)
    notices = {number: noto["name"].getDebugName(number) for number in (0, 13, 14)}
    own = {"familyName": HANZI, "styleName": "Regular", "psName": HANZI.replace(" ", "-")}
    font.setupNameTable(own | notices, mac=False)
    upright = {side: getattr(noto["OS/2"], side) for side in ("sTypoAscender", "sTypoDescender")}
    font.setupOS2(fsType=0, **upright)
    font.setupPost(keepGlyphNames=False)
    font.save(path)


if __name__ == "__main__":
    letters = in_messages() | everyday() | set(PUNCTUATION)
    cut(Path(sys.argv[1], "NotoSansCJK-Regular.ttc"), letters, FONTS / "hanzi.ttf")
