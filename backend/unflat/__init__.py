"""One photo to a 3D scene: `unflat.mesh`, `unflat.points`, `unflat.splats` and `unflat.depth`."""

from typing import TYPE_CHECKING, Any

from unflat_models.base import UnflatError

if TYPE_CHECKING:
    from unflat.api import depth, mesh, points, splats

__all__ = ["UnflatError", "depth", "mesh", "points", "splats"]


def __getattr__(name: str) -> Any:
    """Late, so that `unflat --help` loads none of it."""
    if name == "__version__":
        from importlib.metadata import version

        return version("unflat")
    if name in __all__:
        from unflat import api

        return getattr(api, name)
    raise AttributeError(f"module 'unflat' has no attribute '{name}'")
