import os
import re
import shlex
import subprocess

import pytest

from tests.docs import generate
from tests.support.command_line import SCRIPT
from tests.support.repositories import commit

PAGES = [generate.ROOT / "README.md", *sorted((generate.ROOT / "docs").rglob("*.md"))]
COMMANDS = {c.command_path: c for _, section in generate.sections() for c in section}
AUTHOR = "-c user.name=Test -c user.email=test@localhost"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def run_in_shell(script, folder):
    path = f"{SCRIPT.parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        cwd=folder,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_command_reference_is_current():
    assert generate.page("commands.md").read_text() == generate.reference(), generate.__doc__


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", page.read_text(), flags=re.M | re.S)
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose):
        assert (page.parent / target).exists(), target


def test_every_page_is_listed_in_the_readme():
    paths = [page.relative_to(generate.ROOT).as_posix() for page in PAGES[1:]]
    assert [path for path in paths if path not in PAGES[0].read_text()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_use_commands_and_flags_that_exist(page):
    for line in re.findall(r"^afterwit [a-z].*", "".join(blocks(page, "sh")), re.M):
        words = shlex.split(line.removesuffix("\\"), comments=True)
        context = COMMANDS.get(" ".join(words[:3])) or COMMANDS[" ".join(words[:2])]
        own = words[: words.index("--")] if "--" in words else words
        flags = {flag for p in context.command.params for flag in (*p.opts, *p.secondary_opts)}
        assert {word.partition("=")[0] for word in own if word.startswith("--")} <= flags, line


def test_readme_tour_runs(home, tmp_path):
    tour = PAGES[0].read_text().partition("## A five-minute tour")[2].partition("\n## ")[0]
    script = "".join(re.findall(r"^```sh\n(.*?)^```", tour, re.M | re.S))
    script = script.replace("source .venv/bin/activate", "")
    script = script.replace("git commit -m Deploy", f"{{ ! git {AUTHOR} commit -m Deploy 2>&1; }}")
    project = tmp_path / "your-project"
    commit(project, "Start", {"tax.py": "RATE = 19\n"})
    test = "import tax\n\n\ndef test_rate():\n    assert tax.RATE == 20\n"
    commit(project, "Mend the tax rate", {"tax.py": "RATE = 20\n", "test_tax.py": test})

    output = run_in_shell(script, tmp_path)

    assert all(said in output for said in re.findall(r"^# (.*)", script, re.M))
    assert re.search(r"holds.*Mend the tax rate", output)
    assert "CONCURRENTLY" in output
    assert '"lessons":[]' in output
    assert "verified" in output


def test_recording_examples_run(home, tmp_path):
    script = "".join(blocks(generate.page("recording.md"), "sh"))
    (tmp_path / "deploy.log").write_text("ERROR: canceling statement due to lock timeout\n")
    *_, recorded, recalled = run_in_shell(script, tmp_path).splitlines()
    assert '"status":"recorded"' in recorded
    assert "Rotate log files" in recalled


def test_api_examples_run(home, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec("".join(blocks(generate.page("api.md"), "python")), {})
    assert "CONCURRENTLY" in capsys.readouterr().out
    for name in ("search.md", "insights.md", "graph.md"):
        (example,) = blocks(generate.page(name), "python")
        exec(example, {})
