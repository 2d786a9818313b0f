"""One line for the user, whatever went wrong."""

from unflat_models.base import UnflatError

DLL_FAILURES = (126, 1114)  # Windows could not find a library, or could not start it
BLOCKED = 4551
REDISTRIBUTABLE = "https://aka.ms/vs/17/release/vc_redist.x64.exe"


def describe(error: Exception) -> str:
    if isinstance(error, UnflatError):
        text = str(error)
    elif isinstance(error, MemoryError):
        text = "There is not enough memory. Close other programs, or use a smaller picture or a lower quality."
    elif getattr(error, "winerror", None) in DLL_FAILURES and "torch" in str(error):
        text = f"PyTorch needs Microsoft's Visual C++ Redistributable 14.40. Get it from {REDISTRIBUTABLE}."
    elif getattr(error, "winerror", None) == BLOCKED:
        text = (
            f"Windows' Smart App Control, or a company's policy, blocked one of Unflat's libraries (error {BLOCKED})."
        )
    elif isinstance(error, OSError) and error.strerror:
        text = f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    else:
        text = f"Unflat failed unexpectedly ({type(error).__name__}: {error})"
    return printable(text)


def printable(text: str) -> str:
    """A file's name may hold line breaks, terminal codes, or bytes that are no text at all."""
    return "".join(letter if letter.isprintable() else " " if letter.isspace() else "?" for letter in text)
