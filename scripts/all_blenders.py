"""Runs the add-on's tests on each supported Blender. Further arguments go to pytest.

    python scripts/all_blenders.py [--only 4.2]

Each Blender gets an environment of about 1 GB with no PyTorch in it: all use this environment's backend.
"""

import argparse
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BLENDERS = {  # the Python that each is built for, and its packages
    "4.2": ("3.11", ["bpy==4.2.*", "numpy<2"]),
    "4.5": ("3.11", ["bpy==4.5.*", "numpy<2"]),
    "5": ("3.13", ["bpy==5.*"]),
}
FOR_TESTS = ("av", "pillow", "psutil", "pytest")


def prepare(folder: Path, python: str, packages: list[str]) -> str:
    """Makes the environment or brings it up to date, and gives its Python."""
    uv = [sys.executable, "-m", "uv", "--quiet", "--system-certs"]
    subprocess.run([*uv, "venv", "--no-project", "--allow-existing", "--python", python, folder], check=True)
    subprocess.run([*uv, "pip", "install", "--upgrade", "--python", folder, *packages, *FOR_TESTS], check=True)
    return str(folder / ("Scripts" if os.name == "nt" else "bin") / "python")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", choices=BLENDERS, action="append", help="run this Blender; may be repeated")
    parser.add_argument("--folder", type=Path, default=ROOT / "build" / "blenders", help="for the environments")
    options, for_pytest = parser.parse_known_args()
    backend = shutil.which("unflat", path=sysconfig.get_path("scripts"))
    if backend is None:
        parser.error('run this in the development environment: pip install ".[dev]"')

    statuses = {}
    for name in options.only or BLENDERS:
        python = prepare(options.folder.resolve() / name, *BLENDERS[name])
        command = [python, "-m", "pytest", "tests/addon", *for_pytest]
        statuses[name] = subprocess.call(command, cwd=ROOT, env={**os.environ, "UNFLAT_EXECUTABLE": backend})
    for name, status in statuses.items():
        print(f"Blender {name}: {'passed' if status == 0 else f'FAILED with status {status}'}")
    return int(any(statuses.values()))


if __name__ == "__main__":
    sys.exit(main())
