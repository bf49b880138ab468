"""The sandbox of macOS, through sandbox-exec."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from afterwit.sandbox.backends.base import Launch, complaint
from afterwit.sandbox.caches import supply
from afterwit.sandbox.jobs import Job
from afterwit.sandbox.launcher import clean_environment, launch_command
from afterwit.sandbox.scratch import Scratch
from afterwit.sandbox.toolchains import editable_roots, find_toolchains

# The last rule that matches wins. Paths arrive as parameters, so none is ever parsed as a rule.
_PROFILE = """(version 1)
(deny default)
(allow process-fork process-exec sysctl-read file-read-metadata ipc-posix* ipc-sysv*)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/") (subpath "/usr") (subpath "/bin") (subpath "/sbin")
  (subpath "/opt") (subpath "/System/Library") (subpath "/System/Volumes/Preboot")
  (subpath "/Library/Developer") (subpath "/Library/Frameworks") (subpath "/Library/Java")
  (subpath "/Applications/Xcode.app") (subpath "/private/var/select")
  (subpath "/private/var/db/timezone") (subpath "/private/etc/ssl")
  (literal "/private/etc/hosts")
  (literal "/dev/random") (literal "/dev/urandom") (literal "/dev/zero"))
(allow file-read* file-write-data (literal "/dev/null") (subpath "/dev/fd"))
{hidden}
{shown}
(allow file-read* file-write* (subpath (param "SCRATCH")))
(allow network-bind network-inbound network-outbound (subpath (param "SCRATCH")))
{loopback}
"""
# Outbound goes by the remote address: a rule on the local one would match every connection.
_LOOPBACK = """(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote tcp "localhost:*"))
"""


class Seatbelt:
    name = "sandbox-exec"
    runs_images = False

    def fault(self) -> str | None:
        if shutil.which(self.name) is None:
            return "sandbox-exec is not on PATH. It is part of macOS, in /usr/bin."
        if refusal := complaint([self.name, "-p", "(version 1)(allow default)", "/usr/bin/true"]):
            return f"sandbox-exec cannot start ({refusal}). Install Docker or Podman."
        return None

    def launch(self, job: Job, scratch: Scratch, hidden: Sequence[Path]) -> Launch:
        tools = find_toolchains(job, scratch.source, hidden)
        supplies = supply(job, scratch, scratch.private)
        lent = [*scratch.lent.values(), *supplies.caches, *supplies.read_only]
        scratch.link_lent(job.read_only)
        scratch.note_read_only()
        denied = {f"HIDDEN{number}": path for number, path in enumerate(hidden)}
        shown = {f"SHOWN{number}": path for number, path in enumerate([*tools.folders, *lent])}
        profile = _PROFILE.format(
            hidden="\n".join(f'(deny file-read-data (subpath (param "{key}")))' for key in denied),
            shown="\n".join(f'(allow file-read-data (subpath (param "{key}")))' for key in shown),
            loopback=_loopback_rules(),
        )
        argv = [shutil.which(self.name) or self.name, "-p", profile]
        for key, path in {"SCRATCH": scratch.root, **denied, **shown}.items():
            argv += ["-D", f"{key}={path}"]
        variables = clean_environment(job, scratch.private) | tools.variables
        variables |= editable_roots(tools, scratch, scratch.work)
        variables["PATH"] = os.pathsep.join(map(str, tools.search_path))
        return Launch([*argv, *launch_command(job, own_user=False)], variables)


def _loopback_rules() -> str:
    """macOS has one loopback for all, so the ports of the machine's own services are closed."""
    netstat = shutil.which("netstat") or "/usr/sbin/netstat"
    try:
        sockets = subprocess.check_output([netstat, "-an", "-p", "tcp"], text=True, timeout=20)
    except (OSError, subprocess.SubprocessError):
        return ""
    ports = sorted(set(re.findall(r"(?m)\.(\d+) +\S+ +LISTEN\b", sockets)))
    closed = (f'(deny network-outbound (remote tcp "localhost:{port}"))' for port in ports)
    return _LOOPBACK + "\n".join(closed)
