"""Writing a mask in the format and on the grid of its image."""

import gzip
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nasnoise_bench.data.reading.scan_files import in_utf8
from nasnoise_bench.data.reading.volumes import is_picture, scan_stem
from nasnoise_bench.errors import require_extra
from nasnoise_bench.writing import UNSIGNED, signed

_TIFF_RESOLUTION = (282, 283, 296)  # the tags of x, y and their unit
_PNG_SCALE = b"sCAL"  # ITK keeps a PNG's spacing in this chunk, which Pillow cannot write
_PNG_HEADER_BYTES = 256
_GZIP_FLAGS, _GZIP_HAS_COMMENT, _GZIP_HEADER_BYTES = 3, 0x10, 10  # RFC 1952


def mask_suffix(image: Path, largest_label: int) -> str:
    """The image's own suffix, or .png where its format would change the labels."""
    suffix = image.name.removeprefix(scan_stem(image.name) or "").lower()
    unfit = suffix in (".jpg", ".jpeg") or (suffix == ".bmp" and largest_label > 255)
    return ".png" if unfit else suffix


def write_mask(mask: NDArray[np.uint8 | np.uint16], image: Path, target: Path) -> None:
    """Write a mask of shape (x, y, z), on the grid that `read_volume` gives for `image`.

    The file is signed, so that a later prediction can tell it from a mask that a person drew.
    """
    if is_picture(image):
        _write_picture(mask[:, :, 0], image, target)
    elif image.suffix.lower() in (".gz", ".nii"):
        _write_nifti(mask, image, target)
    else:
        _write_itk(mask, image, target)
    # A picture's signature follows its end, which readers ignore. In a PNG chunk, it would need a
    # second checksum.
    target.write_bytes(signed(target.read_bytes() + UNSIGNED.encode() * is_picture(image)))


def _write_nifti(mask: NDArray, image: Path, target: Path) -> None:
    """Reuse the image's header, so that the mask fits it by both the qform and the sform."""
    import nibabel

    packed = image.suffix.lower() == ".gz"
    with gzip.open(image) if packed else image.open("rb") as stream:
        second = nibabel.Nifti2Header.may_contain_header(stream.read(540))
        stream.seek(0)
        kind = nibabel.Nifti2Image if second else nibabel.Nifti1Image
        source = kind.header_class.from_fileobj(stream)
    written = kind(mask.reshape(source.get_data_shape()[:3]), None, source, dtype=mask.dtype)
    header = written.header
    header["pixdim"][:4] = source["pixdim"][:4]  # nibabel resets a 2D image's thickness
    header.set_intent("none")
    header.extensions.clear()
    header["cal_min"] = header["cal_max"] = 0
    header["descrip"] = b"" if packed else UNSIGNED.encode()
    data = written.to_bytes()
    if packed:
        archive = bytearray(gzip.compress(data, compresslevel=1, mtime=0))
        archive[_GZIP_FLAGS] |= _GZIP_HAS_COMMENT
        archive[_GZIP_HEADER_BYTES:_GZIP_HEADER_BYTES] = UNSIGNED.encode() + b"\0"
        data = bytes(archive)
    target.write_bytes(data)


def _write_itk(mask: NDArray, image: Path, target: Path) -> None:
    require_extra("train", "SimpleITK")
    import SimpleITK

    source = SimpleITK.ImageFileReader()
    formats = {".mha": "MetaImageIO", ".nrrd": "NrrdImageIO", ".png": "PNGImageIO"}
    source.SetImageIO(formats[image.suffix.lower()])
    with in_utf8(image) as name:
        source.SetFileName(name)
        source.ReadImageInformation()
    axes = min(3, source.GetDimension())
    written = SimpleITK.GetImageFromArray(mask.reshape(source.GetSize()[:axes]).T)
    written.SetSpacing(source.GetSpacing()[:axes])
    written.SetOrigin(source.GetOrigin()[:axes])
    direction = np.reshape(source.GetDirection(), (source.GetDimension(), -1))
    written.SetDirection(direction[:axes, :axes].ravel().tolist())
    if not is_picture(image):
        written.SetMetaData("Software", UNSIGNED)
    try:
        with in_utf8(target) as name:
            SimpleITK.WriteImage(written, name, useCompression=True)
    except RuntimeError:
        raise OSError(None, "ITK could not write it, and the disk may be full") from None


def _write_picture(mask: NDArray, image: Path, target: Path) -> None:
    from PIL import Image

    with image.open("rb") as file:
        head = file.read(_PNG_HEADER_BYTES)
    if image.suffix.lower() == ".png" and _PNG_SCALE in head:
        _write_itk(mask.T, image, target)
        return
    with Image.open(image) as source:
        options = {"dpi": source.info["dpi"]} if "dpi" in source.info else {}
        if target.suffix in (".tif", ".tiff"):
            tags = getattr(source, "tag_v2", {})
            resolution = {tag: tags[tag] for tag in _TIFF_RESOLUTION if tag in tags}
            options = {"tiffinfo": resolution, "compression": "tiff_adobe_deflate"}
    Image.fromarray(np.ascontiguousarray(mask)).save(target, **options)
