"""Where the Snakefile, its rules and the examples are: in the wheel, or else in the checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent
SHIPPED = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent
SNAKEFILE = SHIPPED / "Snakefile"
EXAMPLES = SHIPPED / "config" / "studies"


def own_or_shipped(path: str) -> Path:
    """The project's file or folder, or else the shipped one, since `dse run` needs no project."""
    return Path(path).absolute() if Path(path).exists() else SHIPPED / path
