"""How the networks that we ship are built. Training begins with these, and the GPU checks run them."""

from unflat_models.networks.high_resolution import HighResolutionConfig
from unflat_models.networks.inpainting import InpaintingConfig
from unflat_models.networks.matting import MattingConfig
from unflat_models.networks.si import SiConfig
from unflat_models.networks.solid import SolidConfig
from unflat_models.networks.whole_picture import WholePictureConfig

DRAFT = WholePictureConfig(lora_scale=0.3, first_adapted_block=2, second_pass=False)
WHOLE_PICTURE = WholePictureConfig(
    "dinov2_vitb14",
    tokens=560,
    lora_scale=0.2,
    first_adapted_block=2,
    blocks=3,
    widths=(256, 96, 48),
    second_pass=False,
)
HIGH_RESOLUTION = HighResolutionConfig(
    "dinov2_vits14", widths=(32, 48, 96, 128), receptive_field=518, lora_rank=24, lora_scale=0.4
)
SI = SiConfig(widths=(32, 64, 96, 128))
MATTING = MattingConfig(widths=(32, 64, 96, 128))
INPAINTING = InpaintingConfig()
SOLID = SolidConfig()
