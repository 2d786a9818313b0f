"""Checks that set-up finds a wheel of every package on every system and Python that it supports,
and that all the lower bounds in pyproject.toml can be had together.

It reads the packages' metadata and installs nothing.

    python scripts/check_wheels.py
"""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PYTHONS = ("3.11", "3.12", "3.13")
SYSTEMS = {
    "Windows": "x86_64-pc-windows-msvc",
    "macOS": "aarch64-apple-darwin",
    "Linux": "x86_64-manylinux_2_28",
}
OLDEST_MACOS = "13.0"


def lower_bounds() -> str:
    """As exact requirements."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    return "\n".join(project["dependencies"]).replace(">=", "==")


def resolve(platform: str, python: str, at_lower_bounds: bool) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-m", "uv", "pip", "compile", "pyproject.toml", "--only-binary", ":all:"]
    command += ["--constraints", "-" if at_lower_bounds else "addon/backend/constraints.txt"]
    command += ["--system-certs", "--no-python-downloads"]
    command += ["--python-platform", platform, "--python-version", python]
    environment = {**os.environ, "MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}
    return subprocess.run(
        command, cwd=ROOT, env=environment, input=lower_bounds(), capture_output=True, text=True, check=False
    )


def main() -> int:
    failures = 0
    for system, platform in SYSTEMS.items():
        for python, at_lower_bounds in [*((each, False) for each in PYTHONS), (PYTHONS[0], True)]:
            outcome = resolve(platform, python, at_lower_bounds)
            case = f"{system}, Python {python}{', lower bounds' * at_lower_bounds}"
            if outcome.returncode == 0:
                versions = dict(re.findall(r"^([\w.-]+)==(\S+)", outcome.stdout, re.MULTILINE))
                print(f"{case}: {len(versions)} wheels, torch {versions['torch']}")
            else:
                failures += 1
                print(f"{case}: FAILED\n{outcome.stderr}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
