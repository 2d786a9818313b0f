"""Materials, by what they cover."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np

from unflat_models.training.rng import linear
from unflat_models.training.scenes.assets import panoramas, picture
from unflat_models.training.scenes.modelling import textures
from unflat_models.training.scenes.modelling.scene import WHITE, Material, Scene, new_image, read_exr

# Photographed surfaces among the furniture's textures.
WOODS = "tileable$|^(american_oak|ash|beech|cherry|dark_wood|mahagoni|oak|pine-wood|pear_wood|wood\\d+|wood_013.*)$"
STONES = "marble|granite|^rock0|white_stone"
FABRICS = "^(fabric_0|denim|blue-fabric|cloth-tex|red_checked|wallpaper|tecido|leather|rug$|tatami|bigone|patron)"
TERRAIN_REPEATS = (3.0, 37.0, 520.0)  # metres


@cache
def _horizon(panorama: Path) -> np.ndarray:
    light = read_exr(panorama)[..., :3]
    band = light[len(light) // 4 : 5 * len(light) // 8]
    return (255 * np.clip(0.2 * band / np.median(band), 0, 1) ** (1 / 2.2)).astype(np.uint8)


def outlook(scene: Scene) -> np.ndarray:
    """What a window shows."""
    band = _horizon(scene.rng.pick(panoramas()))
    left = scene.rng.randint(0, band.shape[1] - len(band))
    return cv2.resize(band[:, left : left + len(band)], (textures.SIDE,) * 2)


def artwork(scene: Scene) -> np.ndarray:
    """Pictures on flat things teach that texture is not depth."""
    rng = scene.rng
    if rng.chance(0.35):
        return textures.graphic(rng)
    if rng.chance(0.25):
        return outlook(scene)
    photo, side = picture(rng.pick(scene.assets.photos), 512), rng.randint(250, 512)
    top, left = rng.integers(513 - side, size=2)
    crop = cv2.resize(photo[top : top + side, left : left + side], (textures.SIDE,) * 2)
    return textures.lettered(rng, crop) if rng.chance(0.4) else crop


def printed(scene: Scene, metres: float = 0, glow: float = 0) -> Material:
    return scene.textured(artwork(scene), metres, glow=glow)


def photographed(scene: Scene, name: str, metres: float, roughness: float | None = None) -> Material:
    return scene.textured(picture(scene.rng.pick(scene.assets.model_textures(name)), 384), metres, roughness)


def ground(scene: Scene, name: str, metres: float) -> Material:
    return scene.textured(picture(scene.rng.pick(scene.assets.grounds(name)), 384), metres, roughness=0.95)


def plaster(scene: Scene) -> Material:
    """Nearly white, for a tint to colour."""
    return scene.textured(textures.mottled(scene.rng, (0.95, 0.95, 0.95), 0.05), 4, roughness=0.9)


def bricks(scene: Scene) -> Material:
    rng = scene.rng
    colour = rng.pick([rng.timber(), (0.6, 0.33, 0.25), rng.grey(0.4, 0.9)])
    return scene.textured(textures.tiles(rng, colour, 6, 20, True), rng.uniform(1.4, 2.4), 0.9)


def wall(scene: Scene, tiled: bool = False) -> Material:
    rng = scene.rng
    if tiled or rng.chance(0.04):
        return scene.textured(textures.tiles(rng, rng.pale(), 8, rng.pick([4, 8, 16])), rng.uniform(1, 2.5), 0.2)
    if rng.chance(0.82):
        colour = rng.pick([rng.grey(0.82, 0.95)] * 4 + [rng.pale()] * 9 + [rng.colour(saturation=0.7, darkest=0.4)])
        return scene.textured(textures.mottled(rng, colour, 0.015), 3, roughness=rng.uniform(0.45, 0.9))
    if rng.chance(0.35):
        return bricks(scene)
    return photographed(scene, f"{WOODS}|{STONES}", 1.5) if rng.chance(0.55) else fabric(scene)


def floor(scene: Scene) -> Material:
    rng = scene.rng
    shine = rng.uniform(0.12, 0.6)
    if rng.chance(0.33):
        return scene.textured(textures.tiles(rng, rng.timber(), 2, 16, True), rng.uniform(1.2, 3), shine)
    if rng.chance(0.33):
        colour = rng.pick([rng.pale(), rng.timber(), rng.grey(0.2, 0.8)])
        return scene.textured(textures.tiles(rng, colour, 4, 4), rng.uniform(1, 2.6), shine)
    if rng.chance(0.8):
        colour = rng.pick([rng.colour(saturation=0.45), rng.grey(0.25, 0.7), rng.colour((0.05, 0.14), 0.35, 0.4)])
        return scene.textured(textures.mottled(rng, colour, 0.12), rng.uniform(1, 4), rng.pick([shine, 1]))
    return photographed(scene, f"{WOODS}|{STONES}", rng.uniform(0.7, 2), shine)


def board(scene: Scene) -> Material:
    """What furniture is made of."""
    rng = scene.rng
    shine = rng.uniform(0.2, 0.6)
    if rng.chance(0.3):
        return photographed(scene, WOODS, rng.uniform(0.5, 1.2), shine)
    if rng.chance(0.25):
        return scene.textured(textures.wood(rng), rng.uniform(0.6, 1.5), shine)
    return scene.paint(rng.pick([rng.pale(), rng.grey(0.8, 0.95), rng.grey(), rng.colour(saturation=0.6)]), shine)


def fabric(scene: Scene) -> Material:
    rng = scene.rng
    if rng.chance(0.2):
        return photographed(scene, FABRICS, rng.log_uniform(0.3, 1), 1)
    if rng.chance(0.5):
        colour = rng.pick([rng.colour(), rng.pale(), rng.grey(0.1, 0.5)])
        return scene.textured(textures.mottled(rng, colour, 0.1), 0.4, 1)
    pixels = rng.pick([textures.stripes, textures.ornament])(rng)
    return scene.textured(pixels, rng.log_uniform(0.25, 1.2), roughness=1)


def metal(scene: Scene) -> Material:
    return scene.paint(scene.rng.grey(), scene.rng.uniform(0.25, 0.6), metal=scene.rng.chance(0.4))


def terrain(scene: Scene, name: str) -> tuple[Material, np.ndarray]:
    """Ground with detail at every distance and a mean of white, and the sRGB colour that it should be tinted.

    Cycles has no mipmaps, so each scale fades out where it would turn to noise.
    """
    material = scene.paint(WHITE, 1)
    nodes, link = material.node_tree.nodes, material.node_tree.links.new
    inputs = nodes["Principled BSDF"].inputs
    inputs["Specular IOR Level"].default_value = 0
    position, distance = nodes.new("ShaderNodeNewGeometry"), nodes.new("ShaderNodeCameraData")
    sources = [scene.rng.pick(scene.assets.grounds(each)) for each in (name, name, "cliff|rock")]
    product = None
    for source, metres, strength in zip(sources, TERRAIN_REPEATS, (1, 0.45, 0.5), strict=True):
        pixels = picture(source, 384)
        texture = nodes.new("ShaderNodeTexImage")
        texture.image = new_image(linear(pixels / pixels.mean(axis=(0, 1))))
        texture.texture_mapping.scale, texture.texture_mapping.rotation = (1 / metres,) * 3, (0, 0, scene.rng.angle())
        link(position.outputs["Position"], texture.inputs["Vector"])
        fade, mix = nodes.new("ShaderNodeMapRange"), nodes.new("ShaderNodeMixRGB")
        for socket, value in (("From Max", 14 * metres), ("To Min", strength), ("To Max", 0.15 * strength)):
            fade.inputs[socket].default_value = value
        link(distance.outputs["View Distance"], fade.inputs["Value"])
        mix.blend_type, mix.inputs[1].default_value = "MULTIPLY", (1, 1, 1, 1)
        link(fade.outputs[0], mix.inputs[0])
        link(texture.outputs["Color"], mix.inputs[2])
        if product:
            link(product, mix.inputs[1])
        product = mix.outputs[0]
    link(product, inputs["Base Color"])
    return material, picture(sources[0], 384).mean(axis=(0, 1)) / 255


def water(scene: Scene) -> Material:
    rng = scene.rng
    colour = np.array(rng.colour((0.4, 0.62), 0.8, 0.4)) * rng.uniform(0.2, 0.6)
    is_calm = rng.chance(0.5)  # a dark metal mirrors as water does, without specks
    material = scene.paint(tuple(colour), 0.03 if is_calm else 0.3, metal=is_calm)
    nodes, link = material.node_tree.nodes, material.node_tree.links.new
    waves, bump = nodes.new("ShaderNodeTexNoise"), nodes.new("ShaderNodeBump")
    waves.noise_dimensions, waves.inputs["Scale"].default_value = "2D", rng.log_uniform(0.3, 2.5)
    bump.inputs["Distance"].default_value = rng.log_uniform(0.004, 0.05) if is_calm else rng.log_uniform(0.05, 0.35)
    link(nodes.new("ShaderNodeNewGeometry").outputs["Position"], waves.inputs["Vector"])
    link(waves.outputs["Fac"], bump.inputs["Height"])
    link(bump.outputs["Normal"], nodes["Principled BSDF"].inputs["Normal"])
    return material
