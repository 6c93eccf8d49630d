"""Where a study's files lie. The status step imports this, so it imports nothing heavy."""

import json
import pickle
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from dse.atomic import replacing, write_text

RESULTS = Path("results")
REPORTS = Path("reports")
INDEX = REPORTS / "index.html"
SECOND = "/confirm"  # ends the token of a run's second stage

SUPERSEDED = "a newer run of this study has begun, so this job stops"


class Stopped(Exception):
    """A job gives up, for the reason in the message, and not for any mistake."""


def save(path: Path, value: object) -> None:
    """Hand a value to a later job of the same run. Nothing lasting is kept this way."""
    with replacing(path) as temporary, temporary.open("wb") as file:
        pickle.dump(value, file, protocol=pickle.HIGHEST_PROTOCOL)


def restore(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)


def read_json(path: Path) -> Any:
    """None if the file is absent or cut short."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=1) + "\n")


class Outputs:
    """The files of one study."""

    def __init__(self, name: str) -> None:
        self.folder = RESULTS / name
        self.csv = self.folder / "points.csv"
        self.parquet = self.folder / "points.parquet"
        self.designs = self.folder / "designs.csv"
        self.counts = self.folder / "run.json"
        self.journal = self.folder / "optuna.journal"
        self.search = self.folder / "search"
        self.confirm = self.folder / "confirm"  # the second model's rounds
        self.premise = self.confirm / "premise"  # the quick results that they were chosen from
        self.report = REPORTS / f"{name}.html"
        self.figures = REPORTS / "figures" / name  # for a paper
        self.work = self.folder / "work"
        self.run = self.work / "run.json"  # the latest Run
        self.owner = self.work / "owner.json"
        self.basis = self.work / "basis.json"  # what the table was made from
        self.kept = self.work / "kept"  # its report's figures and other costly pieces
        self.card = self.work / "card.json"  # its entry in the index

    def answers(self) -> list[Path]:
        """All that would mislead if it outlived a change to the study."""
        tables = [self.csv, self.parquet, self.designs, self.counts, self.journal]
        return [self.report, *self.figures.glob("*.*"), *tables]


@dataclass(frozen=True)
class Jobs:
    """How a run's work is divided."""

    preparers: int = 0
    rounds: int = 0  # of plan and evaluate: 1 for a sweep, and 0 for a search in one job
    shards: int = 0  # in each round
    exclusive: bool = False
    shortest: float = 0.0  # less work than this does not justify a job
    seconds: float = 0.0  # the estimated CPU time of one evaluate or search job
    in_relay: bool = False  # the one round's evaluate jobs run a whole asynchronous search


@dataclass(frozen=True)
class Run:
    """One attempt to bring a study's outputs up to date. Its files are in a folder of its own,
    so that no marker from an earlier attempt is ever trusted."""

    name: str
    source: str
    token: str
    fingerprint: str
    store: str
    compiled: str  # the marker of the model's compile job
    is_search: bool
    only_compares: bool
    compared: list[str]
    resources: dict[str, dict[str, float]]
    jobs: Jobs
    harness: str = ""  # the version that wrote its files, which no other can read
    second: "Run | None" = None  # with `confirm`, the same steps again for the second model

    @staticmethod
    def _of(data: Any) -> "Run":
        second = data["second"] and Run._of(data["second"])
        return Run(**data | {"jobs": Jobs(**data["jobs"]), "second": second})

    @staticmethod
    def latest(name: str) -> "Run | None":
        data = read_json(Outputs(name).run)
        try:
            return Run._of({"second": None} | data)
        except (TypeError, KeyError):  # there is none, or another release wrote it
            return None

    def publish(self) -> None:
        write_json(self.outputs.run, asdict(self))

    @property
    def stages(self) -> list["Run"]:
        return [self, self.second] if self.second else [self]

    def stage(self, token: str) -> "Run | None":
        return next((stage for stage in self.stages if stage.token == token), None)

    @property
    def confirms(self) -> bool:
        return self.token.endswith(SECOND)

    @property
    def first(self) -> "Run":
        """The run of which this is the `second`."""
        run = Run.latest(self.name)
        if run is None or run.token + SECOND != self.token:
            raise Stopped(SUPERSEDED)
        return run

    @property
    def outputs(self) -> Outputs:
        return Outputs(self.name)

    @property
    def folder(self) -> Path:
        return self.outputs.work / self.token

    @property
    def compile_log(self) -> Path:
        return Path(f"{self.compiled}.log")

    @property
    def study_file(self) -> Path:
        """The study as it was checked, so that editing it does not disturb running jobs."""
        return self.folder / "study.pickle"

    @property
    def plan_file(self) -> Path:
        """The table's roster, its plan, and each row's trial."""
        return self.folder / "plan.pickle"

    @property
    def table_file(self) -> Path:
        """The same, with the designs that confirming has added to a search."""
        return self.folder / "table.pickle" if self.second and self.is_search else self.plan_file

    @property
    def confirmed_file(self) -> Path:
        return self.folder / "confirmed.pickle"

    @property
    def earlier(self) -> Path:
        """It has the study and plan of the run before, until this one is planned."""
        return self.folder / "earlier"

    @property
    def failures(self) -> Path:
        """A store of the points that failed in this run."""
        return self.folder / "failures"

    def shard_file(self, round_: int, part: int) -> Path:
        return self.folder / "shards" / str(round_) / f"{part}.pickle"

    @property
    def claims(self) -> Path:
        """Which job has taken each trial of an asynchronous search."""
        return self.folder / "claims"

    def pace_folder(self, round_: int) -> Path:
        """It has the time that each of a round's shards took."""
        return self.folder / "pace" / str(round_)

    def new_keys(self) -> list[str]:
        """Those that this run has set out to evaluate so far."""
        notes = (self.folder / "new").glob("[!.]*")
        return [key for note in notes for key in note.read_text().split()]

    def check_current(self) -> None:
        if not self.study_file.exists():
            raise Stopped(SUPERSEDED)
