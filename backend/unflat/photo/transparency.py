"""What a picture's alpha channel means: a cut-out, or only a layer's opacity and an editor's leavings."""

import numpy as np
from PIL import Image
from unflat_models.imaging import fit_size, nearest_fill

BLEED_SIDE = 1024
FAINTEST = 3  # of 255: below this there is nothing to see, and no colour left to restore
NEARLY_OPAQUE = 250
PEAK_SHARE = 0.01  # of the visible pixels may be more opaque than the picture's own opacity
STRAY_SHARE = 0.001  # of the picture may be clear without its being a cut-out, as with rounded corners
STRAY_PIXELS = 4
EDGE_PIXELS = 2  # resampling leaves the outermost pixels half clear
EDGE_SHARE = 1 / 64


def is_invisible(alpha: Image.Image) -> bool:
    return not any(alpha.histogram()[FAINTEST:])


def as_cut_out_or_opaque(image: Image.Image) -> Image.Image:
    """With its opacity brought up to full, and with no alpha at all unless a real part of it is clear."""
    alpha = image.getchannel("A")
    counts = np.cumsum(alpha.histogram()[FAINTEST:])
    opacity = FAINTEST + int(np.searchsorted(counts, (1 - PEAK_SHARE) * counts[-1]))
    if opacity < NEARLY_OPAQUE:
        alpha = alpha.point([min(255, round(value * 255 / opacity)) for value in range(256)])
        image = Image.merge(image.mode, (*image.split()[:-1], alpha))
    edge = min(EDGE_PIXELS, int(EDGE_SHARE * min(alpha.size)))
    clear = sum(alpha.crop((edge, edge, alpha.width - edge, alpha.height - edge)).histogram()[:128])
    if clear > max(STRAY_PIXELS, STRAY_SHARE * alpha.width * alpha.height):
        return image
    return bled(image, alpha) if alpha.histogram()[0] else image.convert(image.mode.removesuffix("A"))


def bled(image: Image.Image, alpha: Image.Image) -> Image.Image:
    """The colours alone. What an editor left under transparent pixels would fringe the outline, and may be private."""
    small = np.asarray(image.resize(fit_size(image.size, BLEED_SIDE), Image.Resampling.BOX))
    is_solid = small[..., -1] >= small[..., -1].max() / 2
    spread = Image.fromarray(nearest_fill(small, is_solid)).resize(image.size, Image.Resampling.NEAREST)
    is_visible = alpha.point([0] + [255] * 255)
    return Image.composite(image, spread, is_visible).convert(image.mode.removesuffix("A"))
