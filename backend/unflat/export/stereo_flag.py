"""The `st3d` box of Spherical Video V2, by which YouTube and headsets know a stereo MP4 or MOV. PyAV cannot set it."""

import mmap
from pathlib import Path

STEREO_MODES = {"top-bottom": 1, "side-by-side": 2}
TO_SAMPLE_TABLE = (b"trak", b"mdia", b"minf", b"stbl", b"stsd")
HEADER_BYTES = 8  # of a box: its size and its kind


def add(path: Path, packing: str) -> None:
    """To the first track. The muxer's signature gives up the room, so that no sample moves."""
    flag = (13).to_bytes(4) + b"st3d" + bytes([0, 0, 0, 0, STEREO_MODES[packing]])
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as data:
        boxes = [_find(data, b"moov", 0)]
        for kind in TO_SAMPLE_TABLE:
            boxes.append(_find(data, kind, boxes[-1] + HEADER_BYTES))
        entry = boxes[-1] + HEADER_BYTES + 8  # past a version and a count
        end = entry + _size(data, entry)
        signature = _find(data, b"udta", boxes[0] + HEADER_BYTES)
        room = _size(data, signature) - len(flag)
        moved = flag + data[end:signature] + (room.to_bytes(4) + b"free").ljust(room, b"\0")
        data[end : end + len(moved)] = moved
        for box in (*boxes[1:], entry):
            data[box : box + 4] = (_size(data, box) + len(flag)).to_bytes(4)


def _size(data: mmap.mmap, box: int) -> int:
    return int.from_bytes(data[box : box + 4])


def _find(data: mmap.mmap, kind: bytes, box: int) -> int:
    """Where the first of this kind starts, from that box on."""
    while data[box + 4 : box + 8] != kind:
        if _size(data, box) < HEADER_BYTES:
            raise ValueError(f"the video has no {kind.decode()} box")
        box += _size(data, box)
    return box
