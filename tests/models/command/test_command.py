import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from dse.errors import InputError
from dse.models.command.placeholders import fill
from dse.models.command.readings import json_object, statistics
from dse.study.command_line import eval_line
from dse.study.load import load_study

ECHO = """
    import json, sys
    print("a banner")
    print(json.dumps({"words": "|".join(sys.argv[1:]), "count": len(sys.argv) - 1}, indent=1))
"""


@pytest.fixture
def shell(project, evaluate, monkeypatch):
    """Evaluates a point whose program is this shell script."""
    monkeypatch.chdir(project.folder)

    def run(script, *arguments, **parameters):
        project.write("sim.sh", script)
        return evaluate("command", command=["sh", "sim.sh", *arguments], **parameters)

    return run


def test_values_reach_the_program_as_text_and_no_shell_reads_them(project):
    project.write("echo.py", ECHO)
    labels = ["a b", "$(touch pwned)", "; exit 1", "{size}", "*", "2d", "--flag='x'"]
    table = project.run(f"""
        model: command
        set:
          command: [python, echo.py, "{{label}}", {{size}}, "--kib={{size:KiB}}kB", "{{{{raw}}}}"]
          size: 32 KiB
        sweep: {{label: {json.dumps(labels)}}}
    """)
    assert list(table["words"]) == [f"{label}|32768|--kib=32kB|{{raw}}" for label in labels]
    assert list(table["count"]) == [4] * len(labels)
    assert not list(project.folder.rglob("pwned"))
    assert table["workspace"].nunique() == len(labels)
    assert "a banner" in (project.store / table["workspace"][0] / "1/stdout.log").read_text()


def test_the_key_covers_the_content_of_every_file_and_not_its_place(project, tmp_path):
    files = {
        "sim.sh": 'echo "{\\"sum\\": $(($(cat "${1#--in=}") + $(cat data/b) + $(cat c.cfg)))}"\n',
        "a": "1",
        "data/b": "20",
        "c.cfg.in": "{x}00",
    }
    for name, text in files.items():
        project.write(name, text)
    study = """
        model: command
        set: {command: [sh, sim.sh, --in=a], inputs: data, templates: c.cfg.in, expected_time: 0.1}
        sweep: {x: [3]}
    """
    assert project.run(study, until="report")["sum"][0] == 321
    for name, text, total in [("a", "2", 322), ("data/b", "30", 332), ("c.cfg.in", "{x}", 35)]:
        project.write(name, text)
        assert project.run(study)["sum"][0] == total
    for name, text in [("sim.sh", files["sim.sh"] + "\n# edited"), ("data/new", "")]:
        project.write(name, text)
        project.run(study)
        assert project.counts() == (1, 0, 0)
    moved = type(project)(shutil.move(project.folder, tmp_path / "moved"))
    moved.run(study.replace("0.1", "9"))
    assert moved.counts() == (0, 1, 0)


def test_metrics_come_from_patterns_in_either_stream(shell):
    row = shell(
        "echo 'cycles = 5'; echo 'cycles = 1,234,567'; echo 'ipc: 0.5' >&2",
        metrics={"cycles": r"cycles = ([\d,]+)", "ipc": r"ipc: (\S+)"},
    )
    assert (row["cycles"], row["ipc"]) == (1234567, 0.5)


def test_metrics_come_from_a_statistics_file(shell):
    script = "mkdir m5out; printf 'system.cpu.ipc  1.5  # IPC\\nsimTicks 900\\n' > m5out/stats.txt"
    assert shell(script, stats_file="m5out/stats.txt")["system.cpu.ipc"] == 1.5
    row = shell(script, stats_file="m5out/stats.txt", metrics=[{"ipc": "system.cpu.ipc"}])
    assert row["ipc"] == 1.5
    assert "simTicks" not in row


@pytest.mark.parametrize(
    ("script", "declared"),
    [
        ("echo no room >&2; exit 3", {"infeasible_exit": 3}),
        ("echo start; echo no room; exit 1", {"infeasible_pattern": "room"}),
        ("""echo '{"infeasible": "no room"}'""", {}),
    ],
)
def test_a_program_can_say_infeasible(shell, script, declared):
    row = shell(script, **declared)
    assert (row["status"], row["reason"]) == ("infeasible", "no room")


@pytest.mark.parametrize(
    ("script", "parameters", "cause"),
    [
        ("exit 7", {}, "exited with status 7"),
        ("kill -SEGV $$", {}, "ended by SIGSEGV"),
        ("echo cycles 5", {}, "printed no JSON object"),
        ("echo cycels 5", {"metrics": ["cycles"]}, "did not report cycles; did you mean cycels?"),
        ("echo 1,5", {"metrics": {"x": r"(\S+)"}}, "comma in 1,5 is ambiguous"),
        ("true", {"stats_file": "out.txt"}, "wrote no out.txt"),
        ('echo >> "$0"', {}, "sim.sh changed while it ran"),
    ],
)
def test_a_failure_names_its_cause_and_ends_with_standard_error(shell, script, parameters, cause):
    row = shell(f"seq 1000 >&2; echo last words >&2; {script}", **parameters)
    assert row["status"] == "failed"
    assert cause in row["reason"]
    assert row["reason"].endswith("999\n1000\nlast words")


def test_limits_end_the_program_and_its_children(project):
    project.write(
        "sim.sh",
        """
        echo "trying $1" >&2
        case $1 in
          hang) (sleep 4; touch survivor) & sleep 1000;;
          hog) exec awk 'BEGIN { s = "x"; for (i = 0; i < 28; i++) s = s s; system("sleep 99") }';;
        esac
        sleep 1; echo '{"x": 1}'
        """,
    )
    table = project.run("""
        model: command
        set: {command: [sh, sim.sh, "{how}"]}
        sweep: {how: [hang, hog, fine]}
        timeout: 3
        memory: 40 MiB
    """)
    assert list(table["status"]) == ["timeout", "failed", "ok"]
    assert table["reason"][0].endswith("trying hang")
    assert table["reason"][1].startswith("over the memory limit of 40 MiB")
    assert not list(project.store.rglob("survivor"))


def test_a_result_never_replaces_a_column(shell):
    row = shell("""echo '{"x": 1, "y": 5, "status": "done"}'""", x=1, y=2)
    assert (row["x"], row["y"], row["reported_y"]) == (1, 2, 5)
    assert (row["status"], row["reported_status"]) == ("ok", "done")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("command: [no-such-simulator]", "there is no program no-such-simulator"),
        ("command: [s.yaml]", "is not executable"),
        ("command: []", "it is empty"),
        ("command: sh run.sh > out", "no shell runs it"),
        ("command: [sh, '{sise}'], size: 1", "did you mean size?"),
        ("command: [sh, '{size:d}'], size: big", "cannot show 'big'"),
        ("command: [sh, --size={size}]", "in quotes"),
        ("command: [sh], inputs: [gone.txt]", "there is no file gone.txt"),
        ("command: [sh], templates: {../x: s.yaml}", "outside the point's folder"),
        ("command: [sh], metric: cycles", "did you mean metrics?"),
        ("command: [sh], metrics: {x: '\\d+'}", "needs one group"),
        ("command: [sh], metrics: [x], x: 1", "has a column x already"),
        ("command: [sh], timeout: 5", "move it out of set"),
    ],
)
def test_a_mistake_is_refused_before_anything_runs(project, settings, message):
    with pytest.raises(InputError, match=r"s\.yaml:\d") as error:
        load_study(project.study(f"model: command\nset: {{{settings}}}"))
    assert message in str(error.value)


def test_the_eval_line_repeats_a_point_from_the_projects_folder(project, cli, monkeypatch):
    project.write("studies/echo.py", ECHO)
    path = project.write(
        "studies/s.yaml",
        """
        model: command
        set:
          command: [python, echo.py, "{a}", "{b}"]
          metrics: {text: words, n: '"count": (\\d+)'}
          environment: {A: 1}
          verbatim: b
          b: 32kB
        sweep: {a: ["it's"]}
        """,
    )
    monkeypatch.chdir(project.folder)
    space = load_study(path).space
    row = json.loads(cli(*shlex.split(eval_line(space, next(space.grid().rows())))[1:]))
    assert (row["text"], row["n"]) == ("it's|32kB", 2)


def test_braces_that_are_no_placeholder_stay():
    text = '{"a": {x}} ${HOME} { x } {{x}} {x:.1f}'
    assert fill(text, {"x": 2}) == '{"a": 2} ${HOME} { x } {x} 2.0'


def test_the_last_whole_object_and_the_last_statistic_count():
    assert json_object('{"a": 1}\n{broken\n{"a": {"b": 2},\n "c": [\n{"d": 3}]}\nbye') == {
        "a.b": 2,
        "c": '[{"d": 3}]',
    }
    assert statistics("a = 1\nb: 2.5\nc::total 3 # x\nwords only\na = 4\nd 0x10").values == {
        "a": 4,
        "b": 2.5,
        "c::total": 3,
    }


@pytest.mark.skipif(not shutil.which("valgrind"), reason="needs valgrind")
def test_the_cachegrind_example_reads_what_cachegrind_writes(project, cli):
    cli("init", "--gallery")
    example = project.folder / "config/studies/command_cachegrind.yaml"
    text = example.read_text().replace("../", "config/").replace("[1, 2, 4]", "[2]")
    table = project.run(text.replace("4 KiB, 8 KiB, 16 KiB, 32 KiB", "4 KiB"))
    assert list(table["status"]) == ["ok", "infeasible"]
    lines = (project.store / table["workspace"][0] / "1/cachegrind.out").read_text().splitlines()
    events, summary = (
        next(line.split()[1:] for line in lines if line.startswith(word))
        for word in ("events:", "summary:")
    )
    counts = dict(zip(events, map(int, summary), strict=True))
    assert table["misses"][0] == counts["D1mr"] + counts["D1mw"]


def test_the_guides_plug_in_installs_and_runs(project, tmp_path):
    root = Path(__file__).parents[3]
    source = root / "examples/roofline"
    assert (source / "dse_roofline.py").read_text() in (root / "docs/extending.md").read_text()
    install = "-m pip install -q --no-index --no-deps --no-build-isolation --target"
    subprocess.run([sys.executable, *install.split(), tmp_path / "site", source], check=True)
    project.environment["PYTHONPATH"] = str(tmp_path / "site")
    output = project.command("dse", "eval", "roofline", "local_memory=12K", "bandwidth=1 GB/s")
    assert json.loads(output)["seconds"] == pytest.approx(4 * 2 * 1024**3 / 32 / 1e9)
