"""A network's graph as SVG."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from html import escape

from priora.drawing.layered import MARGIN, Arc, Arrow, Box, Plate, lay_out
from priora.drawing.plates import lay_out_in_plates

_HEIGHT, _MAX_PLATE_WIDTH = 26, 720  # pixels
_MAX_NAME_LENGTH = 32  # characters; the tooltip has the whole name
_INK, _LINE, _FILL, _ACCENT, _INTERACTION = "#1c2733", "#64748b", "#f1f5f9", "#1d4e89", "#8e3a9d"
_NOT_XML = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def draw(
    arcs: Iterable[Arc],
    strengths: Mapping[Arc, float] | None = None,
    *,
    variables: Iterable[str] = (),
    target: str | None = None,
    subtype: str | None = None,
) -> str:
    """An SVG element, for a file or a page, with no script, style sheet or id.

    `strengths`, from 0 to 1, set the arcs' widths, and an arc under one half is dashed.
    `variables` adds any that have no arc. `target` is drawn filled. With a `subtype` too, the
    findings lie on plates, and the arcs between them are coloured.
    """
    arcs = [(parent, child) for parent, child in arcs]
    names = [*variables, *(name for arc in arcs for name in arc)]
    sizes = {name: (_width(name), _HEIGHT) for name in names}
    if target is None or subtype is None:
        layout = lay_out(arcs, sizes)
    else:
        layout = lay_out_in_plates(arcs, sizes, target, subtype, _MAX_PLATE_WIDTH)
    shapes = [_plate(plate) for plate in layout.plates]
    for arc, arrow in layout.arrows.items():
        colour = _INTERACTION if layout.plates and arc[0] != target else _LINE
        shapes.append(_arrow(" → ".join(arc), arrow, (strengths or {}).get(arc), colour))
    shapes += [_box(n, box, n == target, n == subtype) for n, box in layout.boxes.items()]
    width, height = layout.width, layout.height
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="Helvetica, Arial, sans-serif" font-size="13" '
        f'aria-label="A network of {len(layout.boxes)} variables and {len(layout.arrows)} arcs">'
        f'<rect width="{width}" height="{height}" fill="white"/>{"".join(shapes)}</svg>'
    )


def _plate(plate: Plate) -> str:
    box, pointing = plate.box, zip(plate.parents, plate.arrows, strict=True)
    return (
        f'<rect x="{box.left:.1f}" y="{box.top:.1f}" rx="10" width="{box.width:.1f}" '
        f'height="{box.height:.1f}" fill="none" stroke="{_LINE}"/>'
        f'<text x="{box.left + MARGIN:.1f}" y="{box.top + 21:.1f}" font-size="12" fill="{_LINE}">'
        f"{plate.caption}</text>"
    ) + "".join(_arrow(f"{parent} → each of these", arrow) for parent, arrow in pointing)


def _arrow(title: str, arrow: Arrow, strength: float | None = None, colour: str = _LINE) -> str:
    stroke = 'stroke-width="1.2"'
    if strength is not None:
        title += f": {strength:.0%}"
        dashes = ' stroke-dasharray="5 4"' if strength < 0.5 else ""
        stroke = f'stroke-width="{0.7 + 2 * strength:.2f}"{dashes}'
    return (
        f'<g><title>{_text(title)}</title><path d="{arrow.line}" fill="none" stroke="{colour}" '
        f'{stroke}/><path d="{arrow.head}" fill="{colour}"/></g>'
    )


def _box(name: str, box: Box, filled: bool, latent: bool) -> str:
    dashes = ' stroke-dasharray="4 3"' if latent else ""
    fill, ink = (_ACCENT, "white") if filled else (_FILL, _INK)
    x, y = box.left + box.width / 2, box.top + box.height / 2 + 4.5  # centres 13-pixel text
    return (
        f'<g><title>{_text(name)}</title><rect x="{box.left:.1f}" y="{box.top:.1f}" rx="6" '
        f'width="{box.width:.1f}" height="{box.height}" fill="{fill}" stroke="{_ACCENT}"{dashes}/>'
        f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="middle" fill="{ink}">'
        f"{_text(_label(name))}</text></g>"
    )


def _label(name: str) -> str:
    return name if len(name) <= _MAX_NAME_LENGTH else f"{name[: _MAX_NAME_LENGTH - 1]}…"


def _width(name: str) -> float:
    """A generous estimate in pixels, since the reader's browser chooses the font."""

    def advance(letter: str) -> float:
        if letter in "MWmw" or unicodedata.east_asian_width(letter) in "WF":
            return 13.0
        return 9.2 if letter.isupper() else 7.0

    return 18 + sum(map(advance, _label(name)))


def _text(text: str) -> str:
    return escape(_NOT_XML.sub(" ", text))
