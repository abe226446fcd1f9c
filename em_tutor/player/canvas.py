"""Pictures at speed: draw a board's fixed parts once, then only what moves."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from threading import RLock

from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

DENSITY = 2  # device pixels to a CSS pixel: sharp on dense screens and on a projector

# JupyterLab can deliver a widget's messages on a second thread while a cell is running.
drawing = RLock()


@contextmanager
def _unhinted() -> Iterator[None]:
    """At this density, hinting letters only takes time. matplotlib has no setting for one text.

    `rc_context` would put back every setting, and so undo any that a running cell has just made.
    """
    usual, rcParams["text.hinting"] = rcParams["text.hinting"], "no_hinting"
    try:
        yield
    finally:
        rcParams["text.hinting"] = usual


class Canvas:
    def __init__(self, figure: Figure) -> None:
        figure.set_dpi(96 * DENSITY)
        self.figure, self.agg = figure, FigureCanvasAgg(figure)
        with drawing, _unhinted():
            self.agg.draw()
        self.background = self.agg.copy_from_bbox(figure.bbox)

    def picture(self, moving: Iterable[Artist]) -> Image.Image:
        """The fixed parts with these artists over them. The artists are removed again."""
        self.agg.restore_region(self.background)
        with drawing, _unhinted():
            for artist in sorted(moving, key=Artist.get_zorder):
                self.figure.draw_artist(artist)
                artist.remove()
        pixels = self.agg.buffer_rgba()
        return Image.frombuffer("RGBA", self.agg.get_width_height(), pixels).convert("RGB")


def paletted(picture: Image.Image, colours: int = 256) -> Image.Image:
    """Few colours make a PNG a third of the size and quicker to write."""
    small = picture.quantize(colours, method=Image.Quantize.FASTOCTREE)
    # The octree averages white with its neighbours, and 254 shows against the page.
    small.putpalette([255 if level > 252 else level for level in small.getpalette() or []])
    return small


def png(picture: Image.Image) -> bytes:
    file = io.BytesIO()
    paletted(picture).save(file, "png", compress_level=3)
    return file.getvalue()
