"""Depth networks, their inference and their training. Importing this package loads no torch."""

import os

# By default torch's threads spin for milliseconds between operations. While Blender renders, they then wait for a
# thread that has lost its core, and take five times as long. A short spin keeps an idle machine's speed.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ["OMP_WAIT_POLICY"] = "PASSIVE"
    os.environ.setdefault("GOMP_SPINCOUNT", "4000")
