"""Names for the formats that Unflat does not read, so that a sound file is not called damaged."""

import io
import re
from collections.abc import Collection

from PIL import Image

SIGNATURES = {  # of those that Pillow does not know, or knows only in part
    rb"\xff\x0a|\0\0\0\x0cJXL ": "a JPEG XL picture",
    rb"II\xbc": "a JPEG XR picture",
    rb"8BPS\0\x02": "a large Photoshop document (PSB)",
    rb"8BPS\0\x01.{16}\0[\x10\x20]": "a Photoshop document of over 8 bits",
    rb"gimp xcf": "a GIMP document",
    rb"PK.{28}mimetype.{0,32}(krita|openraster)": "a Krita or OpenRaster document",
    rb"\0\xffKA": "an Affinity document",
    rb"CSFCHUNK": "a Clip Studio document",
    rb"%PDF": "a PDF document",
    rb".{0,512}<svg": "an SVG drawing",
    rb"SDPX|XPDS|\x80\x2a\x5f\xd7": "a DPX or Cineon frame",
    rb"\xabKTX": "a KTX texture",
    rb"FUJIFILMCCD|IIR[OS]|MMOR|IIU\0|FOVb|.{4}ftypcrx ": "a camera raw file",
    rb".{4}ftyp(isom|iso2|mp4|qt  |M4V|3gp|avc1|XAVC)|.{4}moov|\x1a\x45\xdf\xa3|RIFF.{4}AVI ": "a video",
    rb"BLENDER": "a Blender file",
}


def unread_format(data: bytes, read: Collection[str]) -> str | None:
    """Such as "a JPEG XL picture". `read` has Pillow's names for the formats that Unflat reads."""
    for signature, words in SIGNATURES.items():
        if re.match(signature, data, re.DOTALL):
            return words
    try:
        found = Image.open(io.BytesIO(data)).format
    except Exception:  # each of Pillow's plug-ins has errors of its own
        return None
    return None if found in read else f"a picture in the {found} format"
