"""Finishes a video that Blender rendered: the formats that it cannot write, true colour tags, and a quick start."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import av
import av.filter
from unflat_models.base import UnflatError

from unflat.export import stereo_flag

Filter = tuple[str, str]  # FFmpeg's name for it, and its arguments


@dataclass(frozen=True)
class Encoding:
    container: str
    codec: str
    pixel_format: str
    filters: tuple[Filter, ...] = ()
    codec_options: dict[str, str] = field(default_factory=dict)
    container_options: dict[str, str] = field(default_factory=dict)
    sound_codec: str | None = None


DISPLAYS = {  # Blender's, with their primaries, transfer and matrix. Any other is taken for BT.709.
    "Display P3": ("smpte432", "iec61966-2-1", "bt709"),
    "Rec.2020": ("bt2020", "bt709", "bt2020nc"),
    "Rec.2100-PQ": ("bt2020", "smpte2084", "bt2020nc"),
    "Rec.2100-HLG": ("bt2020", "arib-std-b67", "bt2020nc"),
}
HDR_TRANSFERS = ("smpte2084", "arib-std-b67")
FRAME_PACKINGS = {"side-by-side": "frame-packing=3", "top-bottom": "frame-packing=4"}  # H.264's own stereo flag
# The index first and no edit list. The first frame then shows at time 0 only with negative offsets.
QUICK_START = {"movflags": "faststart+negative_cts_offsets", "use_editlist": "0", "avoid_negative_ts": "disabled"}
FOR_EVER = {"loop": "0"}
# Whole frames: libwebp_anim skips blocks that barely change, which leaves a slowly moving wall in patches.
WEBP = Encoding("webp", "libwebp", "bgra", (("format", "bgra"),), {"quality": "85"}, FOR_EVER)
GIF = Encoding("gif", "gif", "pal8", container_options=FOR_EVER)


def transcode(source: Path, target: Path, display: str = "sRGB", packing: str = "") -> None:
    """One frame at a time, so that a long video takes no more memory than a short one. The target must be new.

    An MP4 is only repackaged. Any other source is lossless, and shows right on `display`. `packing` is of its eyes.
    """
    with av.open(str(source)) as rendered, av.open(str(source)) as sound:
        encoding = _encoding(target, display, packing)
        target.touch(exist_ok=False)
        with av.open(str(target), "w", encoding.container, container_options=encoding.container_options) as output:
            if source.suffix == target.suffix == ".mp4":
                tracks = [_copied(rendered, output)]
            else:
                tracks = [_pictures(rendered, output, encoding)]
                if encoding.sound_codec and sound.streams.audio:
                    tracks.append(_sound(sound, output, encoding.sound_codec))
            for packet in heapq.merge(*tracks, key=lambda packet: (packet.dts or 0) * packet.time_base):
                output.mux(packet)
    if packing and encoding.container in ("mp4", "mov"):
        stereo_flag.add(target, packing)


def _encoding(target: Path, display: str, packing: str) -> Encoding:
    primaries, transfer, matrix = DISPLAYS.get(display, ("bt709",) * 3)
    tags = {"color_primaries": primaries, "color_trc": transfer, "colorspace": matrix}
    scaler_matrix = matrix.removesuffix("nc")  # the only name that every FFmpeg's scaler knows

    def tagged(container: str, codec: str, pixel_format: str, options: dict[str, str], sound_codec: str) -> Encoding:
        filters = (
            ("scale", f"out_color_matrix={scaler_matrix}:out_range=tv:flags=accurate_rnd+full_chroma_int"),
            ("format", pixel_format),
            ("setparams", ":".join(f"{name}={value}" for name, value in tags.items())),
        )
        options = options | tags | {"color_range": "tv"}
        return Encoding(container, codec, pixel_format, filters, options, QUICK_START, sound_codec)

    h264 = {"crf": "20", "x264-params": FRAME_PACKINGS.get(packing, "")}
    encodings = {
        ".mp4": tagged("mp4", "libx264", "yuv420p10le" if transfer in HDR_TRANSFERS else "yuv420p", h264, "aac"),
        ".mov": tagged("mov", "prores_aw", "yuv422p10le", {"profile": "3"}, "pcm_s16le"),  # 422 HQ
        ".webp": WEBP,
        ".gif": GIF,
    }
    if target.suffix.lower() not in encodings:
        raise UnflatError(f"Cannot write {target}: choose one of {', '.join(encodings)}.")
    return encodings[target.suffix.lower()]


def _copied(rendered: av.container.InputContainer, output: av.container.OutputContainer) -> Iterator[av.Packet]:
    streams = [output.add_stream_from_template(stream, opaque=True) for stream in rendered.streams]
    for packet in rendered.demux():
        if packet.size:
            packet.stream = streams[packet.stream_index]
            yield packet


def _pictures(
    rendered: av.container.InputContainer, output: av.container.OutputContainer, encoding: Encoding
) -> Iterator[av.Packet]:
    pictures = rendered.streams.video[0]
    rate = pictures.guessed_rate
    assert rate is not None
    stream = output.add_stream(encoding.codec, rate, options=encoding.codec_options)
    assert isinstance(stream, av.VideoStream)
    stream.width, stream.height, stream.pix_fmt = pictures.width, pictures.height, encoding.pixel_format
    for index, frame in enumerate(_filtered(rendered, encoding)):
        frame.pts, frame.time_base = index, 1 / rate
        frame.pict_type = av.video.frame.PictureType.NONE  # or every frame would stay a key frame
        yield from stream.encode(frame)
    yield from stream.encode()


def _sound(
    rendered: av.container.InputContainer, output: av.container.OutputContainer, codec: str
) -> Iterator[av.Packet]:
    sound = rendered.streams.audio[0]
    stream = output.add_stream(codec, sound.rate, layout=f"{sound.channels}c")  # the source only counts them
    assert isinstance(stream, av.AudioStream)
    for samples in rendered.decode(sound):
        samples.pts = None  # the source's times are rounded to milliseconds
        yield from stream.encode(samples)
    yield from stream.encode()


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
