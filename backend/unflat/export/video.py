"""The video formats that Blender cannot write, or not in every version, made from a lossless video that it rendered."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import av
import av.filter
from unflat_models.base import UnflatError

Filter = tuple[str, str]  # FFmpeg's name for it, and its arguments


@dataclass(frozen=True)
class Encoding:
    container: str
    codec: str
    pixel_format: str
    filters: tuple[Filter, ...] = ()
    codec_options: dict[str, str] = field(default_factory=dict)
    container_options: dict[str, str] = field(default_factory=dict)


BT709 = {"colorspace": "bt709", "color_primaries": "bt709", "color_trc": "bt709", "color_range": "tv"}
FOR_EVER = {"loop": "0"}
PRORES = Encoding(
    "mov",
    "prores_aw",
    "yuv422p10le",
    (("scale", "out_color_matrix=bt709:out_range=tv:flags=accurate_rnd+full_chroma_int"), ("format", "yuv422p10le")),
    {"profile": "3", **BT709},  # 422 HQ
)
# Whole frames: libwebp_anim skips blocks that barely change, which leaves a slowly moving wall in patches.
WEBP = Encoding("webp", "libwebp", "bgra", (("format", "bgra"),), {"quality": "85"}, FOR_EVER)
GIF = Encoding("gif", "gif", "pal8", container_options=FOR_EVER)
ENCODINGS = {".mov": PRORES, ".webp": WEBP, ".gif": GIF}


def transcode(source: Path, target: Path) -> None:
    """One frame at a time, so that a long video takes no more memory than a short one. The target must be new."""
    encoding = ENCODINGS.get(target.suffix.lower())
    if encoding is None:
        raise UnflatError(f"Cannot write {target}: choose one of {', '.join(ENCODINGS)}.")
    with (
        av.open(str(source)) as rendered,
        target.open("xb") as file,
        av.open(file, "w", encoding.container, container_options=encoding.container_options) as output,
    ):
        pictures = rendered.streams.video[0]
        rate = pictures.guessed_rate
        assert rate is not None
        stream = output.add_stream(encoding.codec, rate, options=encoding.codec_options)
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height, stream.pix_fmt = pictures.width, pictures.height, encoding.pixel_format
        if encoding is PRORES and rendered.streams.audio:
            _copy_sound(source, output)
        for index, frame in enumerate(_filtered(rendered, encoding)):
            frame.pts, frame.time_base = index, 1 / rate
            output.mux(stream.encode(frame))
        output.mux(stream.encode())


def _copy_sound(source: Path, output: av.container.OutputContainer) -> None:
    with av.open(str(source)) as rendered:
        sound = rendered.streams.audio[0]
        stream = output.add_stream("pcm_s16le", sound.rate, layout=sound.layout)
        assert isinstance(stream, av.AudioStream)
        for samples in rendered.decode(sound):
            samples.pts = None  # the source's times are rounded to milliseconds
            output.mux(stream.encode(samples))
        output.mux(stream.encode())


def _filtered(rendered: av.container.InputContainer, encoding: Encoding) -> Iterator[av.VideoFrame]:
    graph = av.filter.Graph()
    nodes = [graph.add_buffer(rendered.streams.video[0]), *(graph.add(*step) for step in encoding.filters)]
    graph.link_nodes(*nodes)
    last = _add_palette(graph, nodes[-1]) if encoding is GIF else nodes[-1]
    last.link_to(graph.add("buffersink"))
    graph.configure()
    for frame in chain(rendered.decode(video=0), [None]):  # None flushes
        graph.vpush(frame)
        yield from _ready_frames(graph)


def _ready_frames(graph: av.filter.Graph) -> Iterator[av.VideoFrame]:
    try:
        while True:
            yield graph.vpull()
    except (BlockingIOError, EOFError):
        return


def _add_palette(graph: av.filter.Graph, pictures: av.filter.context.FilterContext) -> av.filter.context.FilterContext:
    """Each frame gets its own 256 colours, with an ordered dither, which stays still where the picture does."""
    split = graph.add("split")
    palette = graph.add("palettegen", "stats_mode=single:reserve_transparent=0")
    quantise = graph.add("paletteuse", "new=1:dither=bayer:bayer_scale=4")
    pictures.link_to(split)
    split.link_to(quantise)
    split.link_to(palette, output_idx=1)
    palette.link_to(quantise, input_idx=1)
    return quantise
