from itertools import combinations

from matplotlib.text import Text

from em_tutor.explaining.timeline import Moment
from em_tutor.player.canvas import Canvas


def assert_legible(film, position):
    """No label overlaps another or runs off the picture."""
    board = film.board()
    list(board.draw(Moment(position)))
    renderer = Canvas(board.figure).agg.get_renderer()
    labels = []
    for ax in board.figure.axes:
        labels += [*ax.texts, ax._left_title]
        if ax.axison:
            labels += [ax.xaxis.label, ax.yaxis.label, *ax.get_xticklabels(), *ax.get_yticklabels()]
    boxes = [
        (label.get_text(), Text.get_window_extent(label, renderer).padded(-2))
        for label in labels
        if label.get_text().strip()
    ]
    for text, box in boxes:
        assert all(board.figure.bbox.contains(*corner) for corner in box.corners()), text
    for (first, a), (second, b) in combinations(boxes, 2):
        assert not a.overlaps(b), (first, second)
