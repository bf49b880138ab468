"""Uses an installed Afterwit from outside the checkout, with no network where Linux allows that.

python3 packaging/smoke_test.py FOLDER_WITH_THE_TWO_EXECUTABLES
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

_TASK = "Enforce uniqueness on customer_email without interrupting a busy production table"
_VIEWS = ("search", "graph", "review", "runs", "mentor", "insights", "team")


def check(folder: Path, environment: Mapping[str, str]) -> None:
    offline = ["unshare", "--net", *([] if _is_root() else ["--map-current-user"])]
    if not shutil.which("unshare") or subprocess.run([*offline, "true"]).returncode:
        offline = []
    print("The network is", "off" if offline else "on: it cannot be switched off here")
    needs_screen = sys.platform == "linux" and not environment.get("DISPLAY")
    screen = ["xvfb-run", "-a", "-s", "-screen 0 1600x1000x24"] if needs_screen else []

    with tempfile.TemporaryDirectory() as scratch:

        def run(*command: str | Path, given: object = None) -> str:
            done = subprocess.run(
                [*offline, *command],
                input=json.dumps(given),
                capture_output=True,
                text=True,
                cwd=scratch,
                env={**environment, "AFTERWIT_HOME": f"{scratch}/home"},
                timeout=300,
            )
            _expect(
                done.returncode == 0, f"{' '.join(map(str, command))}", done.stdout + done.stderr
            )
            return done.stdout

        def afterwit(*arguments: str, given: object = None) -> Any:
            return json.loads(run(folder / "afterwit", *arguments, given=given))

        run(folder / "afterwit", "--help")
        run(folder / "afterwit", "demo")
        recalled = afterwit("recall", given={"text": _TASK})
        _expect(recalled["semantic_status"] == "ready", "the model loads", recalled)
        _expect("INDEX" in str(recalled["lessons"]), "the index lesson is recalled", recalled)
        _expect("INDEX" in str(afterwit("hook", given={"prompt": _TASK})), "the hook answers", "")
        Path(scratch, "bugs.csv").write_text("Issue id,Summary,Description\n1,It hangs,On start\n")
        imported = afterwit("import", "bugs.csv", "--json")
        _expect(imported["failures"] == 1, "a tracker export imports", imported)
        checks = {c["name"]: c for c in afterwit("doctor", "--json")["checks"]}
        _expect(checks["opengl"]["status"] == "ok", "OpenGL works", checks["opengl"])
        if checks["sandbox"]["status"] == "ok":
            ran = afterwit("run", "--json", "--", "echo", "inside")
            _expect(ran["stdout"].strip() == "inside", "the sandbox runs", ran)
        for view in _VIEWS:
            picture = Path(scratch, f"{view}.png")
            run(*screen, folder / "afterwit-desktop", "--view", view, "--screenshot", picture)
            _expect(picture.stat().st_size > 10_000, f"the {view} screen has content", picture)


def _is_root() -> bool:
    return hasattr(os, "geteuid") and os.geteuid() == 0


def _expect(holds: bool, what: str, seen: object) -> None:
    if not holds:
        sys.exit(f"FAILED: {what}\n{seen}")
    print(f"ok: {what}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    check(Path(sys.argv[1]).resolve(), os.environ)
