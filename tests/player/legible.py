from itertools import combinations, pairwise

from matplotlib.text import Text
from matplotlib.transforms import Bbox

from em_tutor.explaining.timeline import Moment
from em_tutor.player.canvas import Canvas


def drawn(film, position):
    board = film.board()
    list(board.draw(Moment(position)))
    Canvas(board.figure)
    return board


def assert_legible(film, position):
    """No label overlaps another, runs off the picture, or has a line through it."""
    figure = drawn(film, position).figure
    boxes = _boxes(figure.texts)
    for ax in figure.axes:
        inside = [*ax.texts, *(ax.get_legend().get_texts() if ax.get_legend() else [])]
        _assert_not_struck_through(ax, [label for label in inside if not label.get_bbox_patch()])
        boxes += _boxes([*inside, ax._left_title])
        if ax.axison:
            boxes += _boxes([ax.yaxis.label, *ax.get_yticklabels()])
        if ax.axison and "cover" not in [patch.get_gid() for patch in ax.patches]:
            boxes += _boxes([ax.xaxis.label])
            ticks = _boxes(ax.get_xticklabels())
            for (first, a), (second, b) in pairwise(ticks):
                assert b.x0 - a.x1 > 9, (first, second)  # or they read as one number
            boxes += ticks
    for text, box in boxes:
        assert all(figure.bbox.contains(*corner) for corner in box.corners()), text
    for (first, a), (second, b) in combinations(boxes, 2):
        assert not a.overlaps(b), (first, second)


def _boxes(labels):
    return [
        (label.get_text(), Text.get_window_extent(label).padded(-2))
        for label in labels
        if label.get_text().strip()
    ]


def _assert_not_struck_through(ax, labels):
    for line in ax.lines:
        path = line.get_transform().transform_path(line.get_path())
        if line.get_linestyle() == "None" or len(path) < 2:
            continue
        for text, box in _boxes(labels):
            reached = Bbox.intersection(box, ax.bbox) if line.get_clip_on() else box
            assert not (reached and path.intersects_bbox(reached, filled=False)), text
