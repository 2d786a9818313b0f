"""The shape of a shot's frame, and of the render region in it that shows the photo. Black bars fill the rest."""

import bpy
import numpy as np

from ..photo import panoramas, replaced

ASPECTS = {"WIDE": 16 / 9, "TALL": 9 / 16, "SQUARE": 1.0, "PORTRAIT": 4 / 5}
SHORT_SIDE_PIXELS = 1080
BARS = "unflat_bars"  # custom property of the image that shows them in the viewport
BARS_PIXELS = 256
THINNEST_BARS = 0.01  # of the frame, both together

Region = tuple[float, float, float, float]  # the render region's left, right, bottom and top, as shares of the frame


def _photo_aspect(photo: bpy.types.Collection) -> float:
    """Inside any border that its file had."""
    left, top, right, bottom = photo.unflat.window
    return photo.unflat.width * (right - left) / (photo.unflat.height * (bottom - top))


def shape_of(photo: bpy.types.Collection) -> float:
    return ASPECTS.get(photo.unflat_shot.shape, _photo_aspect(photo))


def region_shares(photo: bpy.types.Collection) -> np.ndarray:
    """(2,), of the frame's width and height."""
    ratio = _photo_aspect(photo) / shape_of(photo)
    has_bars = photo.unflat_shot.use_fit and not panoramas.is_panorama(photo) and abs(ratio - 1) > THINNEST_BARS
    return np.minimum(1, [ratio, 1 / ratio]) if has_bars else np.ones(2)


def region_aspect(photo: bpy.types.Collection) -> float:
    across, down = region_shares(photo)
    return shape_of(photo) * across / down


def region(photo: bpy.types.Collection) -> Region | None:
    side, top = ((1 - region_shares(photo)) / 2).tolist()
    return (side, 1 - side, top, 1 - top) if side or top else None


def show_bars(photo: bpy.types.Collection, camera: bpy.types.Camera) -> None:
    """Lays them over the camera's view, since Solid view only outlines a render region."""
    for overlay in [each for each in camera.background_images if each.image and BARS in each.image]:
        image, overlay.image = overlay.image, None  # removing the overlay would leave it counted as a user
        camera.background_images.remove(overlay)
        if not image.users:
            bpy.data.images.remove(image)
    if region(photo) is None:
        return
    off_centre = np.abs(np.linspace(-1, 1, BARS_PIXELS))
    across, down = region_shares(photo)
    pixels = np.zeros((BARS_PIXELS, BARS_PIXELS, 4), np.float32)
    pixels[..., 3] = (off_centre > across) | (off_centre > down)[:, None]
    overlay = camera.background_images.new()
    overlay.image = bpy.data.images.new(".Unflat Bars", BARS_PIXELS, BARS_PIXELS, alpha=True)
    overlay.image[BARS] = True
    overlay.image.pixels.foreach_set(pixels.ravel())
    overlay.image.pack()
    overlay.alpha, overlay.display_depth, overlay.frame_method = 1, "FRONT", "STRETCH"
    camera.show_background_images = True


def fit_render(scene: bpy.types.Scene, aspect: float, shown: Region | None) -> None:
    """Keeps the render's size if it has this shape already."""
    render = scene.render
    values: dict[str, float] = {"pixel_aspect_x": 1, "pixel_aspect_y": 1, "use_border": shown is not None}
    if abs(render.resolution_x - render.resolution_y * aspect) > max(1, aspect):
        values["resolution_x"] = round(SHORT_SIDE_PIXELS * max(1, aspect))
        values["resolution_y"] = round(SHORT_SIDE_PIXELS * max(1, 1 / aspect))
    if shown is not None:
        values |= dict(zip(("border_min_x", "border_max_x", "border_min_y", "border_max_y"), shown, strict=True))
        values["use_crop_to_border"] = False
    replaced.assign(scene, {f"render.{name}": value for name, value in values.items()})
