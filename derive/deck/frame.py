"""Where things stand on every slide, and how large they are. Lengths are in points."""

from derive.figures.drawing import Box, Drawing

WIDTH, HEIGHT = 960, 540
SIZE, TITLE_SIZE = 24, 28  # of type
LEGIBLE, LARGEST = 1.45, 2.4  # times a figure's size in the book, where its labels are 8 pt

TITLE = Box(44, 14, 916, 62)
STAGE = Box(44, 70, 916, 262)  # for the picture
UNDER = Box(44, 270, 916, 510)  # for what goes with a picture
LEAD, UNDER_LEAD = STAGE._replace(bottom=346), UNDER._replace(top=356)  # the same for a concept
BODY = Box(44, 76, 916, 510)  # for a picture or for text that has the slide to itself
COVER = Box(80, 90, 880, 300), Box(80, 324, 880, 490)


def scale(drawing: Drawing, box: Box) -> float:
    return min(LARGEST, (box.right - box.left) / drawing.width, (box.bottom - box.top) / drawing.height)


def is_legible(drawing: Drawing, box: Box = STAGE) -> bool:
    return scale(drawing, box) >= LEGIBLE


def centred(drawing: Drawing, box: Box) -> Box:
    width, height = (scale(drawing, box) * side for side in (drawing.width, drawing.height))
    left, top = (box.left + box.right - width) / 2, (box.top + box.bottom - height) / 2
    return Box(left, top, left + width, top + height)
