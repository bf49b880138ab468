"""Builds the self-contained app into dist/afterwit, and smoke-tests it.

python3 packaging/bootstrap.py setup app
.venv/bin/python packaging/build_app.py
"""

import os
import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import licences
import smoke_test
from PIL import Image
from PySide6.QtGui import QImageReader

from afterwit.search.models.catalog import MAIN_CHOICES, Model, locate

PACKAGING = Path(__file__).resolve().parent
ROOT = PACKAGING.parent
PREPARED = ROOT / "build" / "prepared"
APP = ROOT / "dist" / "afterwit"
ICON = Path(str(files("afterwit_resources") / "icons" / "app.svg"))


def main() -> None:
    shutil.rmtree(PREPARED, ignore_errors=True)
    model = prepare_model()
    prepare_icons()
    spec = PACKAGING / "app" / "afterwit.spec"
    subprocess.run([sys.executable, "-m", "PyInstaller", "--noconfirm", spec], cwd=ROOT, check=True)
    notices = licences.notices(model.repository, APP / "_internal")
    (APP / "THIRD-PARTY-LICENCES.txt").write_text(notices, "utf-8")
    if sys.platform == "linux":
        shutil.copy(ICON, APP / "afterwit.svg")
        for name in ("afterwit.desktop", "install.sh"):
            shutil.copy(PACKAGING / "app" / name, APP)
    smoke_test.check(APP, os.environ | {"XDG_CACHE_HOME": str(PREPARED / "no-cache")})
    print(f"Built and tested {APP}")


def prepare_model() -> Model:
    for model in MAIN_CHOICES:
        if folder := locate(model):
            shutil.copytree(folder, PREPARED / "models" / folder.name)
            return model
    sys.exit("No model is installed. Run `afterwit adapters install` first.")


def prepare_icons() -> None:
    reader = QImageReader(str(ICON))
    reader.setScaledSize(reader.size() * (1024 / reader.size().width()))
    reader.read().save(str(PREPARED / "afterwit.png"))
    for suffix in ("ico", "icns"):
        Image.open(PREPARED / "afterwit.png").save(PREPARED / f"afterwit.{suffix}")


if __name__ == "__main__":
    main()
