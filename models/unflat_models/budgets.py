"""What each quality spends on the networks. Sizes are the longest side worth passing in, in pixels."""

from dataclasses import dataclass

from unflat_models.base import Quality


@dataclass(frozen=True)
class Budget:
    input_size: int
    is_hurried: bool  # the small built-in network alone: no mirror image, no lens from lines, no sharpening network
    second_pass_tokens: int | None  # of the built-in model's closer look
    high_resolution_tokens: int  # at most
    is_thorough: bool  # the mirror image is sharpened too, and no attention is windowed
    coverage_size: int  # 0 leaves outlines hard
    moge_token_share: float  # how far into its trained range of token counts MoGe-2 goes
    depth_anything_tokens: int  # along the short side; it was trained at 37
    when_out_of_memory: Quality | None  # what a GPU tries next, before the work goes to the processor


BUDGETS = {
    Quality.DRAFT: Budget(
        input_size=512, is_hurried=True, second_pass_tokens=None, high_resolution_tokens=700,
        is_thorough=False, coverage_size=0,
        moge_token_share=0.0, depth_anything_tokens=20, when_out_of_memory=None,
    ),
    Quality.STANDARD: Budget(
        input_size=1024, is_hurried=False, second_pass_tokens=1700, high_resolution_tokens=2300,
        is_thorough=False, coverage_size=2048,
        moge_token_share=0.25, depth_anything_tokens=37, when_out_of_memory=None,
    ),
    Quality.BEST: Budget(
        input_size=1536, is_hurried=False, second_pass_tokens=3000, high_resolution_tokens=4000,
        is_thorough=True, coverage_size=3072,
        moge_token_share=1.0, depth_anything_tokens=37, when_out_of_memory=Quality.STANDARD,
    ),
}  # fmt: skip
