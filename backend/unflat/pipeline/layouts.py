"""Lay out: what goes in, and the picture that a scene is built from, taken out of whatever else its file shows."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from unflat_models.base import Progress, UnflatError
from unflat_models.painter import Painter
from unflat_models.projection import Fisheye
from unflat_models.store import catalogue

from unflat.analysis import Analysis, estimating
from unflat.analysis.painting import Paintings
from unflat.borders.finding import SURVEY_SIDE, find_window
from unflat.borders.pairs import find_pair
from unflat.depth_maps.evidence import Evidence
from unflat.depth_maps.reading import DepthFile, check_shape, has_shape, picture_depth
from unflat.objects.picks import Pick, Use
from unflat.options import Options, PairSize, Projection
from unflat.panoramas import fisheyes
from unflat.panoramas.recognising import first_eye, note_sweep, recognise
from unflat.photo import Photo
from unflat.photo.window import WHOLE, Window

KEEP = "Ask for the whole picture (--whole-picture) to keep"
EYE_SHAPES = (1.25, 2.0)  # of a half that is plainly not squeezed

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Inputs:
    file: Photo
    options: Options
    depth_file: DepthFile | None = None
    clean_plate: Photo | None = None
    stored: Analysis | None = None  # of an earlier run
    paintings: Paintings = field(default_factory=Paintings)  # on the stored analysis
    renew_estimate: bool = False  # whether to run the model again, at the options' quality
    picks: Sequence[Pick] = ()
    earlier_file: Photo | None = None  # that the stored outlines were traced in, if `file` was painted on since

    @property
    def has_removal(self) -> bool:
        return any(pick.settings.use == Use.REMOVE for pick in self.picks)

    @property
    def lasting_options(self) -> Options:
        """For the networks that a rebuild runs. It must work without the model and the GPU of the first run."""
        return replace(self.options, model="builtin", device="cpu") if self.stored else self.options

    @property
    def painter(self) -> Painter:
        return Painter(catalogue.stages_of(self.lasting_options.model), self.lasting_options.device)


@dataclass(frozen=True)
class Layout:
    whole: Photo  # what the camera sees: the file, or one half of a pair
    window: Window
    inside: Photo
    half: Window = WHOLE  # where `whole` lies in the file that it first came from
    depth_beside: DepthFile | None = None  # the other half, if that is its depth
    plate: Photo | None = None  # the clean plate's view of `inside`

    def of_whole(self, inside: Analysis) -> Analysis:
        pitch = None if self.inside.panorama else self.inside.pitch_degrees
        width, height = self.whole.size
        return replace(inside, width=width, height=height, window=self.window, half=self.half, pitch_degrees=pitch)

    def depth_inside(self, file: DepthFile) -> DepthFile:
        for window in self.windows_for(file.name, file.values.shape):
            file = replace(file, values=window.crop(file.values))
        return file

    def photo_inside(self, other: Photo) -> Photo:
        for window in self.windows_for(other.name, (other.height, other.width)):
            other = other.cropped(window)
        return other

    def plate_inside(self, plate: Photo) -> Photo:
        """It may have a border of its own, such as the page of a screenshot."""
        if self.half != WHOLE and has_shape((plate.height, plate.width), self.whole.size) and find_pair(plate):
            plate = plate.cropped(self.half, stretch=True)  # a squeezed pair has the shape of its own picture
        shares_window = self.window != WHOLE and has_shape((plate.height, plate.width), self.whole.size)
        own = plate.cropped(WHOLE if shares_window or self.inside.panorama else find_window(plate))
        is_the_view = own is not plate and has_shape((own.height, own.width), self.inside.size)
        return own if is_the_view and find_window(self.inside) == WHOLE else self.photo_inside(plate)

    def windows_for(self, name: str, shape: tuple[int, ...]) -> list[Window]:
        """A file that goes with the photo may show all of it, its one half, or only what is inside the border."""
        width, height = self.half.extent
        if has_shape(shape, self.whole.size):
            return [self.window]
        if has_shape(shape, (round(self.whole.width / width), round(self.whole.height / height))):
            return [self.half, self.window]
        if not has_shape(shape, self.inside.size):
            check_shape(name, shape, self.whole)
        return []


def lay_out(inputs: Inputs, progress: Progress, product: str | None = None) -> Layout:
    """`product` names what is to be made, if that needs an ordinary photo."""
    progress("Reading the photo", 0)
    file, options, product = inputs.file, inputs.options, "picked objects" if inputs.picks else product
    if product and not inputs.stored and options.projection == Projection.AUTO and fisheyes.is_fisheye(file, options):
        log.warning("%s is from a fisheye lens. For %s it is taken as straight, so its lines bend.", file.name, product)
        options = replace(options, projection=Projection.PERSPECTIVE)
    layout = _stored(file, inputs.stored) if inputs.stored else _found(file, options, progress)
    if product and (panorama := layout.inside.panorama):
        kind = "a fisheye's picture" if isinstance(panorama, Fisheye) else "a panorama"
        raise UnflatError(f"{file.name} is {kind}, and {product} can be made only of a photo.")
    return replace(layout, plate=inputs.clean_plate and layout.plate_inside(inputs.clean_plate))


def _found(photo: Photo, options: Options, progress: Progress) -> Layout:
    photo.rgb(SURVEY_SIDE)  # a damaged file is refused before a network is loaded for it
    if fisheyes.is_fisheye(photo, options):
        picture, circle = fisheyes.fisheye_picture(photo, options)
        return Layout(picture, WHOLE, picture, circle)
    if found := recognise(photo, options):
        panorama, eye = found
        picture = photo.cropped(eye).as_panorama(panorama)
        return Layout(picture, WHOLE, picture, eye)
    if options.whole_picture:
        note_sweep(photo, options)
        return Layout(photo, WHOLE, photo)
    whole, half, depth = _one_of_a_pair(photo, options, progress)
    note_sweep(whole, options)
    window = find_window(whole)
    inside = whole.cropped(window)
    if window != WHOLE:
        size = f"{inside.width}×{inside.height}"
        log.warning("The bars or border round the %s picture in %s are left out. %s them.", size, photo.name, KEEP)
        if whole.fov_x_degrees and not inside.fov_x_degrees:  # its tags describe the file with its border
            inside.fov_x_degrees = window.fov_inside(whole.fov_x_degrees)
    return Layout(whole, window, inside, half, depth)


def _stored(photo: Photo, analysis: Analysis) -> Layout:
    """As it was found for this analysis. The photo is the earlier result's picture, or the file itself again."""
    shape = analysis.height, analysis.width
    if panorama := analysis.estimate.panorama:
        eye = first_eye(photo) if panorama.is_sphere and not has_shape(shape, photo.size) else WHOLE
        picture, eye = fisheyes.within_circle(photo) if isinstance(panorama, Fisheye) else (photo.cropped(eye), eye)
        picture = picture.as_panorama(panorama)
        check_shape("The stored depth", shape, picture)
        return Layout(picture, WHOLE, picture, analysis.half if eye == WHOLE else eye)
    is_same_shape = has_shape(shape, photo.size)  # as a squeezed pair's file is too
    pair = None if is_same_shape and analysis.half == WHOLE else find_pair(photo)
    half = Window.of(pair.photo, photo.size) if pair else WHOLE
    whole = photo.cropped(half, stretch=is_same_shape)
    inside = whole.cropped(analysis.window)
    check_shape("The stored depth", analysis.estimate.sky.shape, inside)
    return Layout(whole, analysis.window, inside, half if pair else analysis.half)


def _one_of_a_pair(photo: Photo, options: Options, progress: Progress) -> tuple[Photo, Window, DepthFile | None]:
    """The picture, where it lies in the file, and any depth beside it."""
    if not (pair := find_pair(photo)):
        return photo, WHOLE, None
    stretch = pair.is_squeezed if options.pair == PairSize.AUTO else options.pair == PairSize.HALF
    half = Window.of(pair.photo, photo.size)
    picture, depth = photo.cropped(half, stretch), None
    if pair.depth:
        beside = photo.cropped(Window.of(pair.depth, photo.size), stretch)
        depth = picture_depth(beside.rgb(), f"The depth in {photo.name}")
        own = estimating.draft_estimate(picture, options, progress)
        if not Evidence(depth.values, own, picture.rgb(max(own.sky.shape))).is_strong:
            return photo, WHOLE, None
    content = "a photo and its depth" if depth else "a stereo pair"
    use = "they are used as one picture" if depth else "the first of them is used"
    note = f"{photo.name} holds {content}, {pair.arrangement}, so {use}. {KEEP} both halves."
    if options.pair == PairSize.AUTO and stretch:
        note += " It is stretched back to the file's shape; if it was not squeezed, choose Full Size (--pair full)."
    elif options.pair == PairSize.AUTO and not EYE_SHAPES[0] <= picture.width / picture.height <= EYE_SHAPES[1]:
        note += " If it looks squeezed, choose Half Size (--pair half)."
    log.warning(note)
    return picture, half, depth
