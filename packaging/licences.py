"""The licences of all that the app bundles."""

import re
import shutil
import subprocess
import sysconfig
from collections.abc import Iterator
from importlib import metadata
from importlib.resources import files
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

_LICENCE_FILE = re.compile(r"licen[sc]e|copying|notice", re.I)
_RULE = "=" * 100


def notices(model_repository: str, libraries: Path) -> str:
    font = (files("afterwit_resources") / "fonts" / "Inter-LICENSE.txt").read_text("utf-8")
    python = Path(sysconfig.get_path("stdlib")) / "LICENSE.txt"
    sections = {
        "Python": python.read_text("utf-8") if python.exists() else "PSF License Agreement",
        "Inter (font)": font,
        f"{model_repository} (model, converted to ONNX and quantized)": "Apache License 2.0",
        "Qt": "Used under the LGPL 3.0, as shared libraries that you may replace.",
        **{f"{d.name} {d.version}": _texts_of(d) for d in dependencies("afterwit")},
        **dict(_system_libraries(libraries)),
    }
    return "".join(f"{_RULE}\n{name}\n{_RULE}\n{text}\n\n" for name, text in sections.items())


def dependencies(name: str, extras: tuple[str, ...] = ()) -> list[metadata.Distribution]:
    """The installed packages that it needs, directly or not."""
    seen: set[tuple[str, str]] = set()
    waiting = [(name, extra) for extra in ("", *extras)]
    while waiting:
        package, extra = waiting.pop()
        if (package, extra) not in seen:
            seen.add((package, extra))
            for need in map(Requirement, metadata.requires(package) or ()):
                if need.marker is None or need.marker.evaluate({"extra": extra}):
                    waiting += [(canonicalize_name(need.name), e) for e in ("", *need.extras)]
    return [metadata.distribution(p) for p in sorted({package for package, _ in seen} - {name})]


def _texts_of(distribution: metadata.Distribution) -> str:
    fields = distribution.metadata
    stated = fields.get("License-Expression") or fields.get("License") or ""
    classes = [c for c in fields.get_all("Classifier") or () if c.startswith("License")]
    texts = [
        Path(file.locate()).read_text("utf-8", errors="replace")
        for file in distribution.files or ()
        if _LICENCE_FILE.search(file.name) and file.suffix not in (".py", ".pyc", ".pyi")
    ]
    return "\n\n".join(filter(None, [stated, *classes, *texts]))


def _system_libraries(folder: Path) -> Iterator[tuple[str, str]]:
    """Those that PyInstaller copied from a Debian system."""
    if not shutil.which("dpkg-query"):
        return
    names = [f"*/{path.name}" for path in folder.glob("lib*.so*") if not path.is_symlink()]
    owners = subprocess.run(["dpkg-query", "-S", *names], capture_output=True, text=True).stdout
    for package in sorted({line.partition(":")[0] for line in owners.splitlines()}):
        if (notice := Path("/usr/share/doc") / package / "copyright").exists():
            yield package, notice.read_text("utf-8", errors="replace")
    for text in ("Apache-2.0", "LGPL-2.1", "LGPL-3", "GPL-3"):
        yield f"Text of {text}", (Path("/usr/share/common-licenses") / text).read_text("utf-8")
