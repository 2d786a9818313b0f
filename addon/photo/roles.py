"""What each object of a photo is for. A .blend holds these names."""

ROOT, CAMERA = "ROOT", "CAMERA"
SURFACE, WISPS, SUBJECT, SUBJECT_WISPS = "SURFACE", "WISPS", "SUBJECT", "SUBJECT WISPS"
FILL, SKY, SHELL = "FILL", "SKY", "SHELL"
BACK = "BACK"  # of a solid's layer, which is no part of its own
POINTS, DISPLACED = "POINTS", "DISPLACED"

GEOMETRY = (SURFACE, WISPS, SUBJECT_WISPS, FILL, SKY, POINTS, DISPLACED, SHELL)  # and the picked objects
WITH_PICTURE = (SURFACE, DISPLACED)  # the opaque meshes whose texture is the photo itself
SCENERY = (SURFACE, DISPLACED, POINTS)  # all that the photo shows but what was picked out of it
BACKGROUND = (FILL, SKY, SHELL)
SEE_THROUGH = (WISPS, SUBJECT_WISPS)
PARENTS = {ROOT: None, WISPS: SURFACE}  # every other part hangs on the root
SHELL_GROUPS = ("Floor", "Walls", "Ceiling")  # its vertex groups


def subject(number: int) -> str:
    """Of a picked object. Its rim is part of its mesh. SUBJECT_WISPS is a part of its own only in files of 0.1.0."""
    return SUBJECT if number == 1 else f"{SUBJECT} {number}"


def is_subject(role: str) -> bool:
    return role == SUBJECT or role.removeprefix(f"{SUBJECT} ").isdecimal()


def shows_picture(role: str) -> bool:
    return role in WITH_PICTURE or is_subject(role)
