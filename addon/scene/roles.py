"""What each object of a photo is for. A .blend holds these names; a layer's role is its name in capitals."""

ROOT, CAMERA = "ROOT", "CAMERA"
SURFACE, WISPS, SUBJECT, SUBJECT_WISPS = "SURFACE", "WISPS", "SUBJECT", "SUBJECT WISPS"
FILL, SKY = "FILL", "SKY"
POINTS, DISPLACED = "POINTS", "DISPLACED"

GEOMETRY = (SURFACE, SUBJECT, WISPS, SUBJECT_WISPS, FILL, SKY, POINTS, DISPLACED)
WITH_PICTURE = (SURFACE, SUBJECT, DISPLACED)  # the opaque meshes whose texture is the photo itself
MAIN = (SURFACE, DISPLACED, POINTS, SUBJECT)  # the first that is there shows most of the picture
SCENERY = (SURFACE, DISPLACED, POINTS)  # all that the photo shows but what was picked out of it
BACKGROUND = (FILL, SKY)
SEE_THROUGH = (WISPS, SUBJECT_WISPS)
PARENTS = {ROOT: None, WISPS: SURFACE, SUBJECT_WISPS: SUBJECT}  # every other part hangs on the root
