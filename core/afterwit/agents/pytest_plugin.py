"""Prints matching lessons under a failed test. Off until `--afterwit` or `afterwit = true`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from afterwit import Memory

_HELP = "show Afterwit's lessons under the tests that fail"
# One broken fixture can fail thousands of tests, and nobody reads that far.
_MOST_LOOKUPS = 50


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--afterwit", action="store_true", help=_HELP)
    parser.addini("afterwit", _HELP, type="bool", default=False)


def pytest_configure(config: pytest.Config) -> None:
    is_wanted = config.getoption("--afterwit") or config.getini("afterwit")
    # Under xdist the controller sees every report, so only it loads the model.
    if is_wanted and not hasattr(config, "workerinput"):
        from afterwit import Memory

        memory = Memory()
        config.add_cleanup(memory.close)
        config.pluginmanager.register(_Lessons(memory, str(config.rootpath)))


class _Lessons:
    def __init__(self, memory: Memory, folder: str) -> None:
        self._memory = memory
        self._folder = folder
        self._failures: list[pytest.TestReport | pytest.CollectReport] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self._failures.append(report)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._failures.append(report)

    def pytest_sessionfinish(self) -> None:
        """Now no test's patches are in force, and the failures are yet to be printed."""
        for report in self._failures[:_MOST_LOOKUPS]:
            try:
                text = self._lessons_for(report)
            except Exception as error:  # the run's own result must stand
                report.sections.append(("Afterwit", f"No look-up: {error}"))
                return
            if text:
                report.sections.append(("Afterwit: cautions to check", text))

    def _lessons_for(self, report: pytest.TestReport | pytest.CollectReport) -> str:
        from afterwit.api.agents import asking_project

        marked = [line[1:] for line in report.longreprtext.splitlines() if line.startswith("E ")]
        error = "\n".join(line.strip() for line in marked) or report.longreprtext
        request = {"text": error, "project": asking_project(self._folder)}
        answer = self._memory.recall(request, agent="pytest", keep_text=False)
        return "\n".join(
            f"{lesson.title} ({lesson.state}, {lesson.tier})\n"
            f"  {lesson.rule or lesson.past_fix or lesson.cause}\n"
            f"  afterwit show {lesson.lesson_id}"
            for lesson in answer.lessons
        )
