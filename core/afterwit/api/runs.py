"""Sandbox runs, checks and their verdicts: the types of `Memory.runs`."""

from typing import TYPE_CHECKING

from afterwit.api._lazy import on_first_use

if TYPE_CHECKING:
    from afterwit.harvest.service import Harvest as Harvest
    from afterwit.harvest.service import Harvested as Harvested
    from afterwit.harvest.service import Harvester as Harvester
    from afterwit.model.checks import Check as Check
    from afterwit.model.checks import Pin as Pin
    from afterwit.model.checks import check_sections as check_sections
    from afterwit.model.past_fixes import PastFix as PastFix
    from afterwit.model.past_fixes import past_fix as past_fix
    from afterwit.sandbox.drafting import LessonFromRuns as LessonFromRuns
    from afterwit.sandbox.jobs import Job as Job
    from afterwit.sandbox.jobs import Limits as Limits
    from afterwit.sandbox.jobs import RunResult as RunResult
    from afterwit.sandbox.jobs import RunStatus as RunStatus
    from afterwit.sandbox.junit import junit_xml as junit_xml
    from afterwit.sandbox.running import RunReport as RunReport
    from afterwit.sandbox.service import Runs as Runs
    from afterwit.sandbox.steps import RunOptions as RunOptions
    from afterwit.sandbox.verification import Verification as Verification
else:
    __all__, __getattr__ = on_first_use(
        {
            "afterwit.harvest.service": "Harvest Harvested Harvester",
            "afterwit.model.checks": "Check Pin check_sections",
            "afterwit.model.past_fixes": "PastFix past_fix",
            "afterwit.sandbox.drafting": "LessonFromRuns",
            "afterwit.sandbox.jobs": "Job Limits RunResult RunStatus",
            "afterwit.sandbox.junit": "junit_xml",
            "afterwit.sandbox.running": "RunReport",
            "afterwit.sandbox.service": "Runs",
            "afterwit.sandbox.steps": "RunOptions",
            "afterwit.sandbox.verification": "Verification",
        }
    )
