"""The figures' font, cut down to what they need."""

import atexit
import base64
import io
import os
import string
import tempfile
from functools import cache
from pathlib import Path

from matplotlib.font_manager import FontEntry, findfont, fontManager

from dse.store.kept import keep

WHOLE, COMMON = "DejaVu Sans", "DejaVu Sans Latin"
_COMMON = "".join(map(chr, range(32, 256))) + "\N{HORIZONTAL ELLIPSIS}\N{MINUS SIGN}\N{BLACK STAR}"


def _subset(characters: str, flavor: str | None) -> bytes:
    from fontTools import subset

    options = subset.Options(flavor=flavor, hinting=False, glyph_names=flavor is None)
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
    font, buffer = subset.load_font(str(findfont(WHOLE)), options), io.BytesIO()
    subsetter = subset.Subsetter(options)
    subsetter.populate(text=characters)
    subsetter.subset(font)
    subset.save_font(font, buffer, options)
    return buffer.getvalue()


@cache
def install_common() -> None:
    """Each PDF file embeds its own glyphs, and picking them from the whole font is most of its
    cost. So figures ask for this small copy first, and for the whole only if it lacks a letter."""
    descriptor, name = tempfile.mkstemp(".ttf", "dse-")
    atexit.register(Path(name).unlink, missing_ok=True)
    with os.fdopen(descriptor, "wb") as file:
        file.write(keep("common font", lambda: _subset(_COMMON, None)))
    fontManager.ttflist.append(FontEntry(fname=name, name=COMMON, size="scalable"))


def font_face(characters: set[str]) -> bytes:
    """A style that embeds these in an SVG file."""
    text = "".join(sorted(characters | set(string.printable)))
    woff = keep(("font", text), lambda: _subset(text, "woff"))
    source = f"url(data:font/woff;base64,{base64.b64encode(woff).decode()})"
    rule = f"@font-face {{font-family: '{COMMON}'; src: {source}}}"
    return f'<style type="text/css">{rule}</style>'.encode()
