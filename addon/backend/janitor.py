"""A script that deletes one scratch folder once its standard input closes, as that does however Blender ends."""

import shutil
import sys
import time
from pathlib import Path

TRIES, PAUSE_SECONDS = 50, 0.2  # a process that ends with Blender may still write there, or hold a file open

if __name__ == "__main__":
    sys.stdin.buffer.read()
    folder = Path(sys.argv[1])
    for _ in range(TRIES):
        shutil.rmtree(folder, ignore_errors=True)
        time.sleep(PAUSE_SECONDS)
        if not folder.exists():
            break
