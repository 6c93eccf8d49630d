"""The files that a whole program opens."""

import shutil
from pathlib import Path

_SYSTEM = ("/proc/", "/sys/", "/dev/")


class Files:
    """Many points run one program at once, so what it writes goes to a folder of its own."""

    def __init__(self, written: Path) -> None:
        self._folder = written
        self._written: dict[Path, Path] = {}
        self.read: dict[Path, None] = {}  # with those that were missing

    def opened(self, name: str, *, writes: bool, truncates: bool) -> Path | None:
        """The file to open in its place, if any."""
        path = Path(name).resolve()
        if name.startswith(_SYSTEM) or path.is_dir():
            return None
        if path not in self._written and not truncates:
            self.read[path] = None
        if path not in self._written and writes:
            self._folder.mkdir(exist_ok=True)
            self._written[path] = self._folder / f"{len(self._written)}-{path.name}"
            if not truncates and path.is_file():
                shutil.copyfile(path, self._written[path])
        return self._written.get(path)
