"""The manual's examples give the values that it states, and its links resolve.

An example states its values in a comment, as in `print(result.mle)  # ≈ 0.043`. After a command,
they are the estimate and then its interval.
"""

import inspect
import json
import re
import shlex
from pathlib import Path

import pytest

from popmc.cli.main import main

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
# The workflow's pages launch whole studies; tests/study runs smaller ones.
RUNNABLE_PAGES = ["README.md", "docs/theta.md", "docs/size.md", "docs/python.md", "docs/inputs.md"]
RELATIVE_TOLERANCE = 0.05
"""For rounding to two digits, and for the Monte Carlo error of a default run."""


def find_code_blocks(language):
    for page in RUNNABLE_PAGES:
        text = (ROOT / page).read_text(encoding="utf-8")
        yield from re.findall(rf"^```{language}\n(.*?)^```", text, re.S | re.M)


def parse_numbers(text):
    pattern = r"(?<![\w.])-?\d+\.?\d*(?:e[-+]?\d+)?"
    return [float(number) for number in re.findall(pattern, text.replace("−", "-"))]


def parse_stated_values(line):
    return parse_numbers(line.partition("≈")[2])


def find_commands():
    """Return the stated values by command. A command that two pages show runs once."""
    commands = {}
    for line in "".join(find_code_blocks("sh")).splitlines():
        program, *arguments = shlex.split(line, comments=True) or [""]
        if program.endswith("popmc") and arguments[0] != "study":
            commands.setdefault(shlex.join(arguments), []).append(parse_stated_values(line))
    return commands


COMMANDS = find_commands()


@pytest.fixture(autouse=True)
def change_to_directory_with_examples(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_documented_command_gives_its_stated_estimate(command, tmp_path):
    assert any(COMMANDS[command]), "state the estimate in a comment"
    arguments = shlex.split(command)
    assert main([arguments[0], "--seed=1", *arguments[1:]]) == 0
    (path,) = tmp_path.glob("*/summary.json")
    summary = json.loads(path.read_bytes())
    values = [summary.get("mle", summary.get("median")), *summary["interval"]]
    for expected in COMMANDS[command]:
        assert values[: len(expected)] == pytest.approx(expected, rel=RELATIVE_TOLERANCE)


@pytest.mark.parametrize(
    "code", list(find_code_blocks("python")), ids=lambda code: code.split("\n")[0]
)
def test_a_documented_program_prints_its_stated_values(code):
    printed = {}

    def record_output(*values):
        printed[inspect.currentframe().f_back.f_lineno] = " ".join(map(str, values))

    exec(code, {"print": record_output})
    stated = {number: parse_stated_values(line) for number, line in enumerate(code.split("\n"), 1)}
    assert any(stated.values()), "state the printed values in a comment"
    for line_number, expected in stated.items():
        if expected:
            values = parse_numbers(printed[line_number])
            assert values == pytest.approx(expected, rel=RELATIVE_TOLERANCE)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"(?m)^    .*", "", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
