"""Materials, by what they cover."""

from unflat_models.training.scenes import patterns
from unflat_models.training.scenes.assets import picture
from unflat_models.training.scenes.stage import Material, Stage


def printed(stage: Stage, metres: float = 0, glow: float = 0) -> Material:
    """Pictures on flat things teach that texture is not depth."""
    rng = stage.rng
    pixels = picture(rng.pick(stage.assets.photos)) if rng.chance(0.55) else patterns.graphic(rng)
    return stage.textured(pixels, metres, glow=glow)


def borrowed(stage: Stage) -> Material:
    return stage.textured(picture(stage.rng.pick(stage.assets.model_textures)), stage.rng.log_uniform(0.4, 2))


def ground(stage: Stage, name: str, metres: float) -> Material:
    return stage.textured(picture(stage.rng.pick(stage.assets.grounds(name)), 384), metres, roughness=0.95)


def wall(stage: Stage) -> Material:
    rng = stage.rng
    if rng.chance(0.76):
        return stage.textured(patterns.mottled(rng, rng.pale(), 0.025), 3, roughness=0.8)
    if rng.chance(0.4):
        return stage.textured(patterns.tiles(rng, rng.pale(), 4, rng.pick([4, 8])), rng.uniform(0.6, 2.5))
    if rng.chance(0.4):
        return stage.textured(patterns.tiles(rng, rng.timber(), 4, 16, True), 1.1)
    return borrowed(stage) if rng.chance(0.6) else fabric(stage)


def floor(stage: Stage) -> Material:
    rng = stage.rng
    shine = rng.uniform(0.12, 0.7)
    if rng.chance(0.33):
        return stage.textured(patterns.tiles(rng, rng.timber(), 2, 16, True), rng.uniform(1.2, 3), shine)
    if rng.chance(0.33):
        colour = rng.pale() if rng.chance(0.5) else rng.colour(saturation=0.4)
        return stage.textured(patterns.tiles(rng, colour, 4, 4), rng.uniform(1, 3), shine)
    if rng.chance(0.75):
        return stage.textured(patterns.mottled(rng, rng.colour(saturation=0.45), 0.15), rng.uniform(1, 4), shine + 0.1)
    return borrowed(stage)


def board(stage: Stage) -> Material:
    """What furniture is made of."""
    rng = stage.rng
    if rng.chance(0.45):
        return stage.textured(patterns.wood(rng), rng.uniform(0.6, 1.5))
    return stage.paint(rng.pick([rng.pale(), rng.pale(), rng.grey(), rng.colour()]))


def fabric(stage: Stage) -> Material:
    rng = stage.rng
    if rng.chance(0.25):
        return printed(stage, rng.log_uniform(0.3, 1.5))
    pixels = patterns.stripes(rng) if rng.chance(0.35) else patterns.mottled(rng, rng.colour(), 0.15)
    return stage.textured(pixels, rng.log_uniform(0.3, 1.5), roughness=1)


def metal(stage: Stage) -> Material:
    return stage.paint(stage.rng.grey(), stage.rng.uniform(0.25, 0.6), metal=stage.rng.chance(0.4))
