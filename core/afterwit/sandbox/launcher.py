"""The shell script that starts every job, whatever the back end."""

import os
import platform
import re
from pathlib import PurePath

from afterwit.sandbox.jobs import Job, Limits
from afterwit.sandbox.scratch import PREAMBLE, Scratch

_READY = "ready"

_START_POSTGRES = """
mkdir "$PGHOST" &&
initdb -D "$PGHOST/data" -U postgres -A trust -E UTF8 --locale=C --no-sync &&
pg_ctl -D "$PGHOST/data" -l "$PGHOST/log" -w start \
  -o "-k '$PGHOST' -c listen_addresses= -c fsync=off -c shared_buffers=16MB"
"""


def launch_command(job: Job, own_user: bool) -> list[str]:
    """Sets the kernel's limits, prepares the job, and becomes its command.

    `own_user` says that the job has a user namespace, where only its own processes count.
    """
    lines = ["ulimit -c 0", f"ulimit -f {job.limits.disk_bytes // 512 + 1}"]
    if own_user and _kernel_counts_by_namespace():
        tasks = most_tasks(job.limits)
        lines.append(f"ulimit -u {tasks} || ulimit -p {tasks}")
    script = "{\n" + "\n".join(lines) + "\n} 2>/dev/null\n"
    # The preparation's output shows only if it fails, so it never passes for the command's.
    quietly = '>"$AFTERWIT_SANDBOX/log" 2>&1 || { cat "$AFTERWIT_SANDBOX/log" >&2; exit 125; }\n'
    if job.postgres:
        script += f"{{ {_START_POSTGRES} }} {quietly}"
    script += f'. "$AFTERWIT_SANDBOX/{PREAMBLE}"\n'
    if job.setup:
        script += f'/bin/sh -ec "$1" {quietly}'
    script += f'shift\n: >"$AFTERWIT_SANDBOX/{_READY}"\nexec "$@"'
    return ["/bin/sh", "-c", script, "sandbox", job.setup, *job.command]


def most_tasks(limits: Limits) -> int:
    """The kernel's backstop counts threads too, so it lies well above the process limit."""
    return max(1024, 4 * limits.processes)


def command_started(scratch: Scratch) -> bool:
    return os.path.lexists(scratch.private / _READY)


def clean_environment(job: Job, private: PurePath) -> dict[str, str]:
    """All variables but PATH, given where the job sees its private folder."""
    variables = {
        "AFTERWIT_SANDBOX": str(private),
        "HOME": str(private / "home"),
        "TMPDIR": str(private / "tmp"),
        "USER": "sandbox",
        "LANG": "C.UTF-8",
        "TERM": "dumb",
        "PYTHONUNBUFFERED": "1",
    }
    if job.folder:
        # Git refuses to commit without an address, and the user's settings are out of sight.
        variables["EMAIL"] = "sandbox@localhost"
    if job.postgres:
        variables |= {"PGHOST": str(private / "pg"), "PGUSER": "postgres", "PGDATABASE": "postgres"}
    return variables


def _kernel_counts_by_namespace() -> bool:
    return [int(part) for part in re.findall(r"\d+", platform.release())[:2]] >= [5, 14]
