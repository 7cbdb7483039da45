"""A network's graph as a picture."""

from priora.drawing.layered import lay_out
from priora.drawing.plates import lay_out_in_plates
from priora.drawing.svg import draw

__all__ = ["draw", "lay_out", "lay_out_in_plates"]
