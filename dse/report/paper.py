"""A report's figures and designs as files for a paper."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from dse.atomic import remove
from dse.report.blocks import Block, Figure, Grid, Image
from dse.report.font import font_face
from dse.report.spreadsheet import write_csv

_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    # In braces, these join no ligature, and are no argument of the \\ before them.
    **{sign: f"{{{sign}}}" for sign in "[]*-,"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    '"': r"\texttt{\char34}",
    "\N{MICRO SIGN}": r"\textmu{}",
    "\N{GREEK SMALL LETTER MU}": r"\textmu{}",
    "\N{SUPERSCRIPT TWO}": r"\textsuperscript{2}",
    "\N{MINUS SIGN}": "$-$",
    "\N{RIGHTWARDS ARROW}": r"$\rightarrow$",
    "\N{ALMOST EQUAL TO}": r"$\approx$",
    "\N{HORIZONTAL ELLIPSIS}": r"\ldots{}",
}


def latex_text(text: str) -> str:
    return "".join(_LATEX.get(sign, sign if sign.isprintable() else " ") for sign in text)


def latex_table(grid: Grid) -> str:
    """A `tabular` that needs no package. The recommended design is in bold."""
    places = range(len(grid.columns))
    numeric = [any(row.cells[place].order is not None for row in grid.rows) for place in places]

    def line(texts: Iterable[str], form: str = "%s") -> str:
        return " & ".join(form % latex_text(text) for text in texts) + r" \\"

    lines = [
        rf"\begin{{tabular}}{{{''.join('r' if is_number else 'l' for is_number in numeric)}}}",
        r"\hline",
        line(grid.columns),
        r"\hline",
        *(
            line((cell.text for cell in row.cells), r"\textbf{%s}" if row.mark == "best" else "%s")
            for row in grid.rows
        ),
        r"\hline",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _arrow(data: pd.DataFrame) -> pa.Table:
    mixed = dict.fromkeys(data.columns[data.dtypes == "object"], "str")
    return pa.Table.from_pandas(data.astype(mixed), preserve_index=False)


class Paper:
    """The files of one report. A file is named for its title, so that it keeps its name."""

    def __init__(self) -> None:
        self._images: dict[str, Image] = {}
        self._tables: dict[str, Grid] = {}

    def _named(self, title: str, image: Image) -> Image:
        stem = "-".join(re.findall(r"[a-z0-9]+", f"{title} {image.panel}".lower()))[:80] or "figure"
        names = (f"{stem}-{n}" if n > 1 else stem for n in range(1, len(self._images) + 2))
        name = next(name for name in names if name not in self._images)
        self._images[name] = image
        return replace(image, file=name)

    def linked(self, blocks: Iterable[Block]) -> list[Block]:
        """The same blocks, each with the name of its files."""
        found = []
        for block in blocks:
            if isinstance(block, Figure):
                block = replace(block, images=[self._named(block.title, i) for i in block.images])
            elif isinstance(block, Grid) and block.file:
                self._tables[block.file] = block
            found.append(block)
        return found

    def write(self, folder: Path) -> None:
        remove(folder)
        folder.mkdir(parents=True)
        used = set[str]().union(*(i.svg.decode() for i in self._images.values()))
        face = font_face(used) if self._images else b""
        for name, image in self._images.items():
            (folder / f"{name}.pdf").write_bytes(image.pdf)
            (folder / f"{name}.svg").write_bytes(image.svg.replace(b"<defs>", b"<defs>" + face, 1))
            write_csv(_arrow(image.data), folder / f"{name}.csv")
        for name, grid in self._tables.items():
            (folder / f"{name}.tex").write_text(latex_table(grid), encoding="utf-8")
