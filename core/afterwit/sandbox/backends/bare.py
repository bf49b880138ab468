"""No isolation: only the scratch copy, the clean environment and the limits."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from afterwit.sandbox.backends.base import Launch
from afterwit.sandbox.caches import supply
from afterwit.sandbox.jobs import Job
from afterwit.sandbox.launcher import clean_environment, launch_command
from afterwit.sandbox.scratch import Scratch
from afterwit.sandbox.toolchains import editable_roots, find_toolchains


class Bare:
    name = "none"
    runs_images = False

    def fault(self) -> str | None:
        return None

    def launch(self, job: Job, scratch: Scratch, hidden: Sequence[Path]) -> Launch:
        tools = find_toolchains(job, scratch.source, hidden)
        scratch.link_lent(job.read_only)
        scratch.note_lent("the command used the original")
        supply(job, scratch, scratch.private, is_offline=False)
        variables = clean_environment(job, scratch.private) | tools.variables
        variables |= editable_roots(tools, scratch, scratch.work)
        variables["PATH"] = os.pathsep.join([*os.get_exec_path(), *map(str, tools.search_path)])
        shell, *arguments = launch_command(job, own_user=False)
        return Launch([shutil.which("sh") or shell, *arguments], variables)
