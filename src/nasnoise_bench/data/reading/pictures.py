"""Reading PNG, TIFF, BMP and JPEG files, as images or as masks."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from nasnoise_bench.data.reading.scan_files import check_stream, damaged, in_utf8
from nasnoise_bench.errors import InputError, require_extra

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PIXELS = 2**26

_FORMATS = {"PNG": "PNGImageIO", "TIFF": "TIFFImageIO", "BMP": "", "JPEG": ""}
_ORIENTATION, _BITS_PER_SAMPLE, _PHOTOMETRIC = 274, 258, 262  # tags of Exif and TIFF
_STRIPS, _TILES = (273, 279), (324, 325)  # the tags of a TIFF's offsets and byte counts
_DARK, _BRIGHT = 64, 192  # Despite JPEG's ringing, black stays under 64 and white at 192 or more.
_FAINT = 8  # Ringing always leaves some nearly black pixels, with values from 1 to this.
_DRIFT = 24  # JPEG moves the value of a whole region by less than this.


def read_picture(path: Path) -> NDArray:
    """(rows, columns, channels), with one channel or three. Transparency is ignored."""
    with _checked(path) as picture:
        return _channels(path, picture)[0]


def is_coloured(path: Path) -> bool:
    """Whether the header says colour. False for an unreadable file, which a later check reports."""
    try:
        with _opened(path) as picture:
            if picture.mode in ("P", "PA"):
                return _channels(path, picture)[0].shape[2] == 3
            # Pillow opens a 16-bit PNG of grey and alpha as RGBA.
            return len(picture.getbands()) > 2 and "LA;16" not in str(getattr(picture, "tile", ""))
    except InputError:
        return False


def read_labels(path: Path) -> NDArray:
    """(rows, columns, 1). Black and white give 0 and 255."""
    with _checked(path) as picture:
        colours, alpha = _channels(path, picture)
        if _is_inverted(picture):
            colours = 255 - colours
        if picture.mode in ("P", "PA") and colours.shape[2] == 3:
            return _palette_labels(path, _pixels(picture)[..., :1], colours)
        lossy = picture.format in ("JPEG", "MPO")
    if alpha is not None and alpha.min() < alpha.max():
        colours = _shown(path, colours, alpha)
    labels = _one_channel(path, colours, tolerance=_DARK if lossy else 0)
    return _without_ringing(path, labels, lossy) if labels.dtype == np.uint8 else labels


def shows_zero_as_white(path: Path) -> bool:
    with _opened(path) as picture:
        return _is_inverted(picture)


def _is_inverted(picture: "Image") -> bool:
    """Whether Pillow gives what a viewer shows, and not what is stored: a TIFF's WhiteIsZero."""
    tags = getattr(picture, "tag_v2", None)
    return tags is not None and picture.mode in ("1", "L") and tags.get(_PHOTOMETRIC, 0) == 0


@contextmanager
def _checked(path: Path) -> Iterator["Image"]:
    """Opens a picture whose pixels are to be read. Decoding alone skips their checksums."""
    with _opened(path) as picture:
        picture.verify()
        _verify_deflated(path, picture)
    with _opened(path) as picture:
        if picture.format != "PNG":  # Loading a TIFF turns it, and drops the tag.
            _check_upright(path, picture)
        yield picture
        _check_upright(path, picture)  # A PNG's Exif can follow its pixels.


def _verify_deflated(path: Path, picture: "Image") -> None:
    if picture.info.get("compression") not in ("tiff_adobe_deflate", "tiff_deflate"):
        return
    tags = getattr(picture, "tag_v2", {})
    offsets, counts = (tags.get(tag, ()) for tag in (_TILES if _TILES[0] in tags else _STRIPS))
    with path.open("rb") as file:
        for offset, count in zip(offsets, counts, strict=True):
            file.seek(offset)
            check_stream(path, file, count)


@contextmanager
def _opened(path: Path) -> Iterator["Image"]:
    require_extra("train", "PIL")
    from PIL import Image

    too_large = InputError(f"{path}: it has over {MAX_PIXELS:,} pixels. Crop or downsample it.")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow warns of damage or size, which we refuse.
            with Image.open(path, formats=list(_FORMATS)) as picture:
                if picture.width * picture.height > MAX_PIXELS:
                    raise too_large
                _check_single(path, picture)
                yield picture
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError, EOFError, TypeError) as error:
        raise damaged(path, str(error).replace(repr(str(path)), "").strip()) from None


def _check_single(path: Path, picture: "Image") -> None:
    if picture.format != "MPO" and getattr(picture, "is_animated", False):
        raise InputError(
            f"{path}: it has several pages, which could be slices, channels or times. Save the "
            "stack as NIfTI or NRRD, or each page as a file."
        )


def _check_upright(path: Path, picture: "Image") -> None:
    if picture.getexif().get(_ORIENTATION, 1) not in (0, 1):
        raise InputError(
            f"{path}: its Exif tag says to turn it, so its mask could be drawn either way. Save "
            "it turned as its mask is, without that tag."
        )


def _channels(path: Path, picture: "Image") -> tuple[NDArray, NDArray | None]:
    """The grey or the colours, and any alpha."""
    if picture.mode in ("LA", "RGB", "RGBA") and _has_16_bits(picture):
        pixels = _read_16_bits(path, picture)
    elif picture.mode == "1":
        pixels = _pixels(picture.convert("L"))
    elif picture.mode in ("P", "PA"):
        pixels = np.asarray(picture.convert("RGBA"))
        if (pixels[..., :3] == pixels[..., :1]).all():
            pixels = pixels[..., 2:]
    elif picture.mode in ("CMYK", "YCbCr", "RGBX"):
        pixels = np.asarray(picture.convert("RGB"))
    elif picture.mode in ("LAB", "HSV"):
        raise InputError(f"{path}: its colours are {picture.mode}. Save it as RGB or as grey.")
    else:
        pixels = _pixels(picture)
    return (pixels[..., :-1], pixels[..., -1:]) if pixels.shape[2] in (2, 4) else (pixels, None)


def _pixels(picture: "Image") -> NDArray:
    return np.atleast_3d(np.asarray(picture))


def _has_16_bits(picture: "Image") -> bool:
    if picture.format == "TIFF":
        return 16 in getattr(picture, "tag_v2", {}).get(_BITS_PER_SAMPLE, ())
    return picture.format == "PNG" and ";16" in str(getattr(picture, "tile", ""))


def _read_16_bits(path: Path, picture: "Image") -> NDArray:
    """Read with ITK, since Pillow keeps only the upper 8 bits if there are several channels."""
    require_extra("train", "SimpleITK")
    import SimpleITK

    picture.load()  # ITK does not notice every kind of damage.
    try:
        with in_utf8(path) as name:
            image = SimpleITK.ReadImage(name, imageIO=_FORMATS[str(picture.format)])
    except RuntimeError:
        raise damaged(path, "ITK cannot read it") from None
    return SimpleITK.GetArrayFromImage(image).reshape(picture.height, picture.width, -1)


def _palette_labels(path: Path, entries: NDArray, colours: NDArray) -> NDArray:
    """A coloured palette only shows the labels, which are its entries' numbers."""
    if entries[~colours.any(axis=2)].any():
        raise InputError(
            f"{path}: black is not the first entry of its palette, so the entries may not be its "
            "labels. Save it in grey, with 0 for the background."
        )
    return entries


def _shown(path: Path, colours: NDArray, alpha: NDArray) -> NDArray:
    if all(plane.min() == plane.max() for plane in np.moveaxis(colours, 2, 0)):
        return alpha  # painted on a transparent layer
    if np.logical_and(colours, alpha == 0).any():
        raise InputError(
            f"{path}: its colours and its transparency mark different pixels. Save it without "
            "transparency, with 0 for the background."
        )
    return colours


def _one_channel(path: Path, colours: NDArray, tolerance: int) -> NDArray:
    planes = np.moveaxis(colours, 2, 0)
    grey = (reduce(np.maximum, planes) - reduce(np.minimum, planes)).max() <= tolerance
    if not grey and colours[..., 1:].any():  # Labels in the red channel alone are accepted too.
        raise InputError(
            f"{path}: it is coloured, and nothing says which colour is which class. Save it in "
            "grey or with a palette, with one label for each pixel."
        )
    return colours[..., :1]


def _without_ringing(path: Path, labels: NDArray[np.uint8], lossy: bool) -> NDArray[np.uint8]:
    """Restore black and white where JPEG blurred the edges, also in a file converted from JPEG."""
    between = (labels >= _DARK) & (labels < _BRIGHT)
    near_white = np.unique(labels[(labels >= _BRIGHT) & (labels < 255)])
    has_faint = ((labels > 0) & (labels <= _FAINT)).any()
    if not lossy and (between.any() or len(near_white) < 2 or not has_faint):
        return labels
    from scipy import ndimage

    lowest = ndimage.minimum_filter(labels, (3, 3, 1))
    of_regions = labels[lowest == ndimage.maximum_filter(labels, (3, 3, 1))]
    if not lossy and _are_classes(np.setdiff1d(labels, (0, 255)), of_regions):
        return labels
    white = labels >= 128
    from_white = ndimage.maximum_filter(white, (31, 31, 1))  # as far as JPEG's blocks reach
    between |= (labels > _DRIFT) & (labels < max(int(lowest.max()) - _DRIFT, 0))
    if ndimage.binary_erosion(between[..., 0], np.ones((3, 3))).any() or labels[~from_white].any():
        raise InputError(
            f"{path}: JPEG has blurred its labels, and they are not just black and white. Save "
            "the original mask as PNG."
        )
    return white * np.uint8(255)


def _are_classes(greys: NDArray, of_regions: NDArray) -> bool:
    """Whether the values other than black and white were drawn, and are not JPEG's ringing.

    Ringing fills no regions, and has at least one value for every few steps that it strays.
    """
    farthest = np.minimum(greys, 255 - greys).max()
    return bool(np.isin(greys, of_regions).mean() > 0.5 or farthest > 8 * len(greys))
