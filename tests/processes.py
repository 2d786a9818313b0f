"""Looking at other processes, in a way that also holds on Windows, where os.kill(pid, 0) would interrupt them."""

import psutil


def has_ended(pid, seconds=10):
    try:
        process = psutil.Process(pid)
        return process.status() == psutil.STATUS_ZOMBIE or not psutil.wait_procs([process], seconds)[1]
    except psutil.NoSuchProcess:
        return True
