"""Every way in which a file states its colours, turned into sRGB."""

import io
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import Any, Literal

import numpy as np
from PIL import Image, ImageCms, ImageFilter

from unflat.srgb import codes_from_light, light_from_signal, signal_from_light

Conversion = Callable[[Image.Image], Image.Image]  # takes L, RGB, CMYK or LAB; gives RGB
Primaries = tuple[float, ...]  # x and y of white, red, green and blue, as PNG lists them
Transfer = float | Literal["srgb", "pq", "hlg"]  # a number is the power that gives linear light

SRGB = (0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
ADOBE_RGB = (0.3127, 0.329, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06)
DISPLAY_P3 = (0.3127, 0.329, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06)
REC_2020 = (0.3127, 0.329, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046)
ADOBE_RGB_POWER = 2.2

# ITU-T H.273 code points, as AVIF, HEIF and PNG carry them. The others are shown as sRGB.
CODED_PRIMARIES = {9: REC_2020, 11: DISPLAY_P3, 12: DISPLAY_P3}
CODED_TRANSFERS: dict[int, Transfer] = {8: 1.0, 16: "pq", 18: "hlg"}

HDR_WHITE_NITS = 203  # ITU-R BT.2408
HDR_KNEE = 0.5  # brighter light is rolled off towards white
TABLE_SIZE = 52  # a node at every fifth level
LINEAR_MID_GREY = 188  # how level 128 is shown if it means half the light
UNSEEN_LEVELS = 2  # a profile that moves no colour further than this is sRGB


def conversion_for(image: Image.Image, data: bytes, flagged_adobe_rgb: bool) -> Conversion | None:
    """How to get sRGB from this file's pixels; None where they already are, or the file does not say."""
    primaries, transfer = _coded_space(image, data)
    if transfer in ("pq", "hlg"):
        return _from_space(primaries, transfer)
    if profile := image.info.get("icc_profile"):
        return _from_profile(bytes(profile), Image.getmodebase(image.mode) if image.mode != "CMYK" else "CMYK")
    if flagged_adobe_rgb:
        return _from_space(ADOBE_RGB, ADOBE_RGB_POWER)
    if (primaries, transfer) == (SRGB, "srgb") and image.format == "PNG":
        primaries, transfer = _png_space(image.info)
    return None if (primaries, transfer) == (SRGB, "srgb") else _from_space(primaries, transfer)


def linear_to_srgb(info: Mapping[Any, Any]) -> np.ndarray | None:
    """For a file that says that it holds linear light: the matrix to linear sRGB."""
    if not (profile := info.get("icc_profile")):
        primaries, transfer = _png_space(info)
        return between(primaries, SRGB) if transfer == 1 else None
    convert = _from_profile(bytes(profile), "L")
    if not convert or abs(int(np.asarray(convert(Image.new("L", (1, 1), 128)))[0, 0, 1]) - LINEAR_MID_GREY) > 1:
        return None
    source = ImageCms.ImageCmsProfile(io.BytesIO(profile)).profile
    if not source.red_colorant:
        return np.eye(3)
    return np.linalg.inv(_colorants(ImageCms.createProfile("sRGB"))) @ _colorants(source)


def eight_bit(image: Image.Image) -> Image.Image:
    """The picture as L, RGB, CMYK or LAB, or as LA or RGBA where it has transparency."""
    if image.mode == "La":  # premultiplied
        return image.convert("LA")
    if image.mode.startswith("I"):
        levels = np.asarray(image).clip(0)
        used_bits = int(levels.max()).bit_length()
        bits = max(used_bits, 8) if used_bits <= 12 else max(used_bits, 16)  # 8 to 12 bits, stored unscaled
        return Image.fromarray((levels >> (bits - 8)).astype(np.uint8))
    if image.mode in ("CMYK", "LAB"):
        return image
    mode = ("L" if image.mode in ("1", "L", "LA") else "RGB") + ("A" if image.has_transparency_data else "")
    return image if image.mode == mode else image.convert(mode)


def _coded_space(image: Image.Image, data: bytes) -> tuple[Primaries, Transfer]:
    codes = (0, 0)
    if stated := image.info.get("nclx_profile"):
        codes = (stated["color_primaries"], stated["transfer_characteristics"])
    elif image.format == "AVIF" and (box := data.partition(b"mdat")[0].partition(b"colrnclx")[2]):
        codes = (int.from_bytes(box[:2]), int.from_bytes(box[2:4]))  # Pillow does not pass these on
    elif image.format == "PNG" and (chunk := data[: data.find(b"IDAT")].partition(b"\0\0\0\4cICP")[2]):
        codes = (chunk[0], chunk[1])
    return CODED_PRIMARIES.get(codes[0], SRGB), CODED_TRANSFERS.get(codes[1], "srgb")


def _png_space(info: Mapping[Any, Any]) -> tuple[Primaries, Transfer]:
    if "srgb" in info:
        return SRGB, "srgb"
    gamma, primaries = info.get("gamma", 0), tuple(info.get("chromaticity", SRGB))
    is_usable = len(primaries) == len(SRGB) and min(primaries) > 0 and abs(np.linalg.det(_xyz(primaries)[1:])) > 0.01
    if not is_usable or np.allclose(primaries, SRGB, atol=0.005):
        primaries = SRGB
    means_srgb = not 0.1 < gamma < 3 or abs(1 / gamma - 2.2) < 0.1
    return primaries, "srgb" if means_srgb else 1 / gamma


@lru_cache(maxsize=8)
def _from_profile(profile: bytes, base_mode: str) -> Conversion | None:
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        mode = {"GRAY": "L", "CMYK": "CMYK"}.get(source.profile.xcolor_space.strip(), "RGB")
        transform = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ImageCms.PyCMSError):
        return None  # viewers pass over a broken profile too
    if mode != base_mode and (base_mode, mode) != ("L", "RGB"):
        return None  # left behind by a conversion

    def convert(image: Image.Image) -> Image.Image:
        return transform.apply(image if image.mode == mode else image.convert(mode))

    if mode == "RGB":
        swatches = np.rint(255 * _colour_cube(9)).astype(np.uint8)[None]
        if np.abs(np.asarray(convert(Image.fromarray(swatches))).astype(int) - swatches).max() <= UNSEEN_LEVELS:
            return None
    return convert


@lru_cache(maxsize=8)
def _from_space(primaries: Primaries, transfer: Transfer) -> Conversion:
    if primaries == SRGB and isinstance(transfer, float):
        curve = codes_from_light(_linear_light(np.linspace(0, 1, 256), transfer)).tolist()
        return lambda image: image.convert("RGB").point(curve * 3)
    light = _linear_light(_colour_cube(TABLE_SIZE), transfer) @ between(primaries, SRGB).T
    if transfer in ("pq", "hlg"):
        light = _roll_off(light)
    return partial(_look_up, ImageFilter.Color3DLUT(TABLE_SIZE, signal_from_light(light).astype(np.float32)))


def _look_up(table: ImageFilter.Color3DLUT, image: Image.Image) -> Image.Image:
    return image.convert("RGB").filter(table)


def _colour_cube(size: int) -> np.ndarray:
    """(size³, 3) in 0..1, red changing fastest."""
    return np.indices((size,) * 3).reshape(3, -1).T[:, ::-1] / (size - 1)


def _xyz(primaries: Primaries) -> np.ndarray:
    x, y = np.reshape(primaries, (4, 2)).T
    return np.stack([x, y, 1 - x - y], axis=1)


def _to_xyz(primaries: Primaries) -> np.ndarray:
    """The matrix from linear RGB. Every white is shown as the screen's white."""
    white, corners = _xyz(SRGB)[0], _xyz(primaries)[1:].T
    return corners * np.linalg.solve(corners, white / white[1])


def between(source: Primaries, target: Primaries) -> np.ndarray:
    return np.linalg.inv(_to_xyz(target)) @ _to_xyz(source)


def _colorants(profile: Any) -> np.ndarray:
    """A profile's matrix from linear RGB to XYZ."""
    return np.transpose([profile.red_colorant[0], profile.green_colorant[0], profile.blue_colorant[0]])


def _linear_light(signal: np.ndarray, transfer: Transfer) -> np.ndarray:
    """1 is the white of paper. The constants of PQ and HLG are those of ITU-R BT.2100."""
    match transfer:
        case "srgb":
            return light_from_signal(signal)
        case "pq":
            root = signal ** (1 / 78.84375)
            nits = 10_000 * ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
            return nits / HDR_WHITE_NITS
        case "hlg":
            bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
            scene = np.where(signal <= 0.5, signal**2 / 3, bright)
            luminance = scene @ _to_xyz(REC_2020)[1]
            return 1000 * scene * luminance[:, None] ** 0.2 / HDR_WHITE_NITS
        case _:
            return signal**transfer


def _roll_off(light: np.ndarray) -> np.ndarray:
    """Squeezes highlights into 0..1 and keeps their hue."""
    brightest = light.max(axis=1, keepdims=True).clip(HDR_KNEE)
    excess = (brightest - HDR_KNEE) / (1 - HDR_KNEE)
    return light / brightest * (HDR_KNEE + (1 - HDR_KNEE) * excess / (1 + excess))
