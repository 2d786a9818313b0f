"""The colour spaces that an EXR names in its `colorInteropID`, as Blender does from 5.0, read by OpenColorIO."""

import numpy as np
import PyOpenColorIO as ocio
from unflat_models.base import UnflatError

CONFIG = "ocio://studio-config-latest"
LINEAR_SRGB, LINEAR_REC_2020, XYZ = "lin_rec709_scene", "lin_rec2020_scene", "lin_ciexyzd65_scene"


def _power(exponent: float) -> ocio.Transform:
    return ocio.ExponentTransform([exponent, exponent, exponent, 1])


def _from_log(darkest_stop: float, brightest_stop: float) -> ocio.Transform:
    return ocio.AllocationTransform(ocio.ALLOCATION_LG2, [darkest_stop, brightest_stop], ocio.TRANSFORM_DIR_INVERSE)


def _undo(*rows: tuple[float, float, float]) -> ocio.Transform:
    matrix = np.eye(4)
    matrix[:3, :3] = np.linalg.inv(rows)
    return ocio.MatrixTransform(matrix.ravel().tolist())


_XYZ_TO_E_GAMUT = (1.525053, -0.315914, -0.122658), (-0.509153, 1.333327, 0.138284), (0.095715, 0.050897, 0.787956)
_D65_TO_E = (1.050262, 0.027076, -0.023252), (0.039065, 0.972950, -0.009258), (-0.002405, 0.002645, 0.918087)
_AGX_INSET = (0.856627, 0.095121, 0.048252), (0.137319, 0.761242, 0.101439), (0.111898, 0.076799, 0.811302)

# Those that only Blender has: the steps from each to a space that the config knows.
BLENDERS_OWN = {
    "blender:agxlog_rec2020_scene": ([_from_log(-12.47393, 12.52607), _undo(*_AGX_INSET)], LINEAR_REC_2020),
    "blender:filmiclog_rec709_scene": ([_from_log(-12.47393, 4.02607)], LINEAR_SRGB),
    "blender:g1961_rec709_display": ([_power(1.961)], LINEAR_SRGB),
    "blender:g24_rec2020_display": ([_power(2.4)], LINEAR_REC_2020),
    "blender:lin_ciexyze_scene": ([_undo(*_D65_TO_E)], XYZ),
    "blender:lin_egamut_scene": ([_undo(*_XYZ_TO_E_GAMUT)], XYZ),
    "blender:luminancecompensation_rec2020_scene": ([], LINEAR_REC_2020),
    "ocio:linear_applewg_scene": ([], "ocio:lin_applewg_scene"),
}


def in_linear_srgb(pixels: np.ndarray, space: str, name: str) -> np.ndarray:
    """float32 RGB or RGBA. Pixels that are float32 already are changed in place."""
    config = ocio.Config.CreateFromFile(CONFIG)
    steps, known = BLENDERS_OWN.get(space, ([], space))
    if config.getColorSpace(known) is None:
        raise UnflatError(f"{name} is in a colour space that Unflat does not know: {space}. Save it in ACEScg.")
    transform = ocio.GroupTransform([*steps, ocio.ColorSpaceTransform(known, LINEAR_SRGB)])
    light = np.nan_to_num(pixels.astype(np.float32, copy=False), copy=False, posinf=float(np.finfo(np.float16).max))
    height, width, channels = light.shape
    config.getProcessor(transform).getDefaultCPUProcessor().apply(ocio.PackedImageDesc(light, width, height, channels))
    return light
