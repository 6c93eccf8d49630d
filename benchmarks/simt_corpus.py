"""How much of a collection of other people's kernels simt compiles and runs, for both targets.

    python benchmarks/simt_corpus.py [FOLDER...] [-D NAME=VALUE]... [--hosts FOLDER]

Every .cu and .cl file that defines a kernel counts. A fragment is compiled through the file that
includes it, and headers are looked for anywhere in its program's subfolder. A macro is defined only
for a file that does not compile without. Every host file in --hosts is run, and checks its results.
"""

import argparse
import re
import resource
import statistics
import tempfile
from pathlib import Path

from dse.errors import InputError
from dse.models.simt.compiler.build import compile_source
from dse.models.simt.compiler.frontend import SUFFIXES, Source
from dse.models.simt.target import Target
from dse.run.direct import evaluate_points

TARGETS = Target(architecture=70), Target(warp_width=4)
KERNEL = re.compile(rb"__global__|__kernel|\bkernel\s+void")


def outermost(path):
    """The file beside `path` that includes it, however indirectly, or else itself."""
    name = re.compile(rb'(?m)^\s*#\s*include\s*["<](\./)?' + re.escape(path.name.encode()))
    beside = (other for other in sorted(path.parent.glob(f"*{path.suffix}")) if other != path)
    return next((outermost(other) for other in beside if name.search(other.read_bytes())), path)


def cache_in(folder):
    built = {}

    def cached(recipe, build):
        if repr(recipe) not in built:
            build(new := Path(tempfile.mkdtemp(dir=folder)))
            built[repr(recipe)] = new
        return built[repr(recipe)]

    return cached


def failure(path, program, defines, cached):
    """Why the file does not compile, if it does not."""
    include = tuple(dict.fromkeys(header.parent for header in sorted(program.rglob("*.h"))))
    for macros in ((), defines):
        try:
            for target in TARGETS:
                source = Source(path, SUFFIXES[path.suffix], macros, include)
                compile_source(source, target, cached)
        except InputError as error:
            lines = str(error).splitlines()
            reason = next((line for line in lines if "error" in line), lines[0])
        else:
            return None
    return reason


def child_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def compile_all(folders, defines, scratch):
    found = (path for folder in folders for path in sorted(folder.rglob("*.c[ul]")))
    files = [path for path in found if KERNEL.search(path.read_bytes())]
    cached, failures, seconds = cache_in(scratch), {}, []
    for root in dict.fromkeys(map(outermost, files)):
        before = child_seconds()
        folder = next(folder for folder in folders if root.is_relative_to(folder))
        failures[root] = failure(root, folder / root.relative_to(folder).parts[0], defines, cached)
        seconds.append((child_seconds() - before) / len(TARGETS))
        if failures[root]:
            print(f"  {root}: {failures[root]}")
    good = sum(failures[outermost(path)] is None for path in files)
    print(f"{good} of {len(files)} files compile: {good / len(files):.1%} (target: 95.2%)")
    print(f"CPU seconds for a file: median {statistics.median(seconds):.2f}")


def run_all(folder, scratch):
    hosts = [path for path in sorted(folder.resolve().glob("*.py")) if path.name[0] != "_"]
    for model in ("vortex", "gpu"):
        rows = evaluate_points(model, [{"workload": str(path)} for path in hosts], scratch)
        for path, row in zip(hosts, rows, strict=True):
            if row["status"] != "ok":
                print(f"  {path.name}: {row['reason']}")
        good = sum(row["status"] == "ok" for row in rows)
        print(f"{good} of {len(hosts)} programs give the right result on {model} (target: 15)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("-D", action="append", default=[], dest="defines", metavar="NAME=VALUE")
    parser.add_argument("--hosts", type=Path)
    options = parser.parse_args()
    folders = [folder.resolve() for folder in options.folders if folder.is_dir()]
    if not folders and not options.hosts:
        print("skipped: give a folder of kernels, or of host files")
    with tempfile.TemporaryDirectory() as scratch:
        if folders:
            defines = tuple(tuple(each.partition("=")[::2]) for each in options.defines)
            compile_all(folders, defines, Path(scratch))
        if options.hosts:
            run_all(options.hosts, Path(scratch))


if __name__ == "__main__":
    main()
