"""Materials, by what they cover."""

from unflat_models.training.scenes import textures
from unflat_models.training.scenes.assets import picture
from unflat_models.training.scenes.scene import Material, Scene


def printed(scene: Scene, metres: float = 0, glow: float = 0) -> Material:
    """Pictures on flat things teach that texture is not depth."""
    rng = scene.rng
    pixels = picture(rng.pick(scene.assets.photos)) if rng.chance(0.55) else textures.graphic(rng)
    return scene.textured(pixels, metres, glow=glow)


def borrowed(scene: Scene) -> Material:
    return scene.textured(
        picture(scene.rng.pick(scene.assets.model_textures("wood|fabric|marble"))), scene.rng.log_uniform(0.4, 2)
    )


def ground(scene: Scene, name: str, metres: float) -> Material:
    return scene.textured(picture(scene.rng.pick(scene.assets.grounds(name)), 384), metres, roughness=0.95)


def wall(scene: Scene) -> Material:
    rng = scene.rng
    if rng.chance(0.76):
        return scene.textured(textures.mottled(rng, rng.pale(), 0.025), 3, roughness=0.8)
    if rng.chance(0.4):
        return scene.textured(textures.tiles(rng, rng.pale(), 4, rng.pick([4, 8])), rng.uniform(0.6, 2.5))
    if rng.chance(0.4):
        return scene.textured(textures.tiles(rng, rng.timber(), 4, 16, True), 1.1)
    return borrowed(scene) if rng.chance(0.6) else fabric(scene)


def floor(scene: Scene) -> Material:
    rng = scene.rng
    shine = rng.uniform(0.12, 0.7)
    if rng.chance(0.33):
        return scene.textured(textures.tiles(rng, rng.timber(), 2, 16, True), rng.uniform(1.2, 3), shine)
    if rng.chance(0.33):
        colour = rng.pale() if rng.chance(0.5) else rng.colour(saturation=0.4)
        return scene.textured(textures.tiles(rng, colour, 4, 4), rng.uniform(1, 3), shine)
    if rng.chance(0.75):
        return scene.textured(textures.mottled(rng, rng.colour(saturation=0.45), 0.15), rng.uniform(1, 4), shine + 0.1)
    return borrowed(scene)


def board(scene: Scene) -> Material:
    """What furniture is made of."""
    rng = scene.rng
    if rng.chance(0.45):
        return scene.textured(textures.wood(rng), rng.uniform(0.6, 1.5))
    return scene.paint(rng.pick([rng.pale(), rng.pale(), rng.grey(), rng.colour()]))


def fabric(scene: Scene) -> Material:
    rng = scene.rng
    if rng.chance(0.25):
        return printed(scene, rng.log_uniform(0.3, 1.5))
    pixels = textures.stripes(rng) if rng.chance(0.35) else textures.mottled(rng, rng.colour(), 0.15)
    return scene.textured(pixels, rng.log_uniform(0.3, 1.5), roughness=1)


def metal(scene: Scene) -> Material:
    return scene.paint(scene.rng.grey(), scene.rng.uniform(0.25, 0.6), metal=scene.rng.chance(0.4))
