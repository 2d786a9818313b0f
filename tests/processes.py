"""Looking at other processes, in a way that also holds on Windows, where os.kill(pid, 0) would interrupt them."""

import psutil


def family(pid):
    """It and all that it started. On Windows, a program in an environment is only a launcher of the real one."""
    process = psutil.Process(pid)
    return [process, *process.children(recursive=True)]


def has_ended(pid, seconds=10):
    try:
        process = psutil.Process(pid)
        return process.status() == psutil.STATUS_ZOMBIE or not psutil.wait_procs([process], seconds)[1]
    except psutil.NoSuchProcess:
        return True
