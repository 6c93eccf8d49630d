"""The `dse` command: its arguments. The work is in `dse.commands`."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from dse import __version__
from dse.errors import InputError


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="dse", description="Design-space exploration.")
    parser.add_argument("--version", action="version", version=f"dse {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, help_: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=help_, description=help_, allow_abbrev=False)

    run = command("run", "run studies in this folder; other flags go to Snakemake")
    run.add_argument("words", nargs="*", metavar="STUDY.yaml", help="by default, the project's")
    init = command("init", "write a project to edit, with a few quick studies")
    init.add_argument("--gallery", action="store_true", help="with every example study")
    init.add_argument("folder", nargs="?", type=Path, default=Path(), metavar="DIR")
    check = command("check", "check studies, and count their points stored and to run")
    check.add_argument("studies", nargs="+", metavar="STUDY.yaml")
    one = command("eval", "evaluate one point, and print it as a JSON object")
    one.add_argument("model", metavar="MODEL")
    one.add_argument("settings", nargs="*", metavar="name=value")
    one.add_argument("--detail", type=Path, metavar="DIR", help="write the point's detail here")
    one.add_argument(
        "--folder", type=Path, default=Path(), metavar="DIR", help="paths are relative to this"
    )
    models = command("models", "list the models, or one's parameters and metrics")
    models.add_argument("model", nargs="?", metavar="MODEL")
    command("schema", "print the JSON Schema of a study, for editors")
    predict = command("predict", "estimate a point's results from a finished study")
    predict.add_argument("study", metavar="STUDY")
    predict.add_argument("settings", nargs="*", metavar="name=value")
    predict.add_argument("--level", type=float, default=0.9, help="the interval's coverage (0.9)")
    fit = command("calibrate", "fit parameters to your measurements, and write a machine file")
    fit.add_argument("study", metavar="STUDY")
    fit.add_argument("table", type=Path, metavar="TABLE", help="a row for each measured design")
    fit.add_argument("settings", nargs="+", metavar="NAME[=START|=LOW..HIGH]", help="what to fit")
    fit.add_argument(
        "--metric",
        action="append",
        default=[],
        metavar="RESULT[=COLUMN]",
        help="a result to fit; by default each that has a column",
    )
    fit.add_argument("--output", "-o", type=Path, metavar="FILE", help="the machine file to write")
    status = command("status", "show each study's progress and failures, also during a run")
    status.add_argument("studies", nargs="*", metavar="STUDY")
    store = command("store", "describe, verify, compact or prune the store")
    store.add_argument("action", nargs="?", choices=["verify", "compact", "prune"])
    store.add_argument("--yes", action="store_true", help="delete without asking")
    store.add_argument("--unused", action="store_true", help="prune what no table here uses, too")
    store.add_argument("--store", type=Path, metavar="DIR", help="by default, the project's")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    parser = _parser()
    parsed, rest = parser.parse_known_args(words)
    options = vars(parsed)
    name = options.pop("command")
    if name == "run":
        options["words"] = words[1:]  # Snakemake's flags keep their order
    elif "settings" in options and not any(word.startswith("-") for word in rest):
        options["settings"] += rest  # those after a flag
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    try:
        status: int = import_module(f"dse.commands.{name}").main(**options)
    except BrokenPipeError:  # as in `dse models | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (InputError, OSError) as error:
        print(f"dse: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return status
