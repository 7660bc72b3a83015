"""Build the wheel, and run the demo from it outside the checkout, with nothing compiled.

    python tools/check_wheel.py

The new environment borrows this one's libraries, as torch is 3 GB, but not its link to the checkout.
"""

import os
import subprocess
import sys
import sysconfig
import tempfile
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def missing_from(wheel):
    """The packages' files, such as weights, Java sources and pins, that the wheel lacks."""
    packed = set(zipfile.ZipFile(wheel).namelist())
    packages = (ROOT / "gdb_ext", ROOT / "loaders/gdb_loaders", ROOT / "procedures/gdb_procedures")
    files = [path.relative_to(each.parent) for each in packages for path in each.rglob("*") if path.is_file()]
    return [path for path in files if "__pycache__" not in path.parts and path.as_posix() not in packed]


def main():
    with tempfile.TemporaryDirectory() as name:
        folder, python = Path(name), Path(name, "venv/bin/python")
        environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}

        def run(*command):
            subprocess.run(command, cwd=folder, env=environment, check=True)

        run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", ROOT)
        [wheel] = folder.glob("*.whl")
        if missing := missing_from(wheel):
            sys.exit(f"The wheel lacks {', '.join(map(str, missing))}.")
        venv.create(folder / "venv", symlinks=True)
        run(sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-deps", wheel)
        [site] = folder.glob("venv/lib/*/site-packages")
        (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
        run(python, "-c", f"import gdb_ext; assert gdb_ext.__file__.startswith({str(site)!r})")
        run(python.with_name("gdb-ext"), "demo")


if __name__ == "__main__":
    main()
