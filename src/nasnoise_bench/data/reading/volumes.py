"""Reading one scan file: NIfTI with nibabel, MetaImage and NRRD with SimpleITK, or a picture.

SimpleITK is not used for NIfTI: it loads truncated files without an error, turns NaN into 0, and
refuses the slightly skewed direction cosines that scanners write.
"""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nasnoise_bench.data.reading import pictures
from nasnoise_bench.data.reading.scan_files import check_stream, damaged, in_utf8
from nasnoise_bench.errors import InputError, require_extra

PICTURE_SUFFIXES = (".png", ".tif", ".tiff", ".bmp", ".jpg", ".jpeg")
SUFFIXES = (".nii.gz", ".nii", ".mha", ".nrrd", *PICTURE_SUFFIXES)
MAX_VOXELS = 2**29
MAX_MODALITIES = 16
MAX_SKEW = 0.02  # the largest cosine between two axes, about 1.1 degrees

_ITK_READERS = {".mha": "MetaImageIO", ".nrrd": "NrrdImageIO"}
# The header of a file that holds its voxels compressed.
_PACKED = {
    "MetaImageIO": rb"(?s).*?\bCompressedData *= *[Tt1].*?\bElementDataFile *= *(?i:LOCAL)\s*?\n",
    "NrrdImageIO": rb"(?s).*?\nencoding: *gz.*?\n\r?\n(?=\x1f\x8b)",
}
_MAX_HEADER_BYTES = 2**16
_MILLIMETRES_PER_NIFTI_UNIT = {1: 1000.0, 3: 0.001}  # metres and microns


@dataclass(frozen=True)
class Volume:
    """Positions are in millimetres, and grow to the patient's right, front and top."""

    voxels: NDArray  # (channels, x, y, z)
    spacing: NDArray[np.float32]  # (3,)
    direction: NDArray[np.float64]  # (3, 3): a unit column for each axis
    origin: NDArray[np.float64]  # (3,)
    segments: tuple[tuple[int, str], ...] = ()  # the labels that 3D Slicer's header names


def scan_stem(name: str) -> str | None:
    """A scan file's name without its suffix. None for other files, and for hidden ones."""
    for suffix in SUFFIXES:
        if name.lower().endswith(suffix) and not name.startswith("."):
            return name[: -len(suffix)]
    return None


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES


def require_readers(paths: Iterable[Path]) -> None:
    """Check that the packages to read these files are installed, with one error for all files."""
    suffixes = {path.suffix.lower() for path in paths}
    readers = {"SimpleITK": _ITK_READERS, "PIL": PICTURE_SUFFIXES, "isal": (".nii", ".gz")}
    needed = [name for name, read in readers.items() if suffixes.intersection(read)]
    require_extra("train", "nibabel", *needed)


def read_volume(path: Path, *, mask: bool = False, blank: bool = False) -> Volume:
    """A picture is one slice, with its rows along x and pixels of 1 mm.

    `blank` reads only a volume's header, and gives voxels of 0 that take no memory.
    """
    itk_reader = _ITK_READERS.get(path.suffix.lower())
    try:
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Mend that and retry.") from None
    if is_picture(path):
        pixels = pictures.read_labels(path) if mask else pictures.read_picture(path)
        return _volume(pixels[:, :, None], (1, 1, 1), np.eye(3), np.zeros(3))
    volume = _read_itk(path, itk_reader, blank) if itk_reader else _read_nifti(path, blank)
    if volume.voxels.dtype.kind not in "iuf":
        raise InputError(f"{path}: its voxels are colours or complex. Save them as real numbers.")
    if not (np.isfinite(volume.spacing).all() and (volume.spacing > 0).all()):
        raise InputError(f"{path}: its spacing is {volume.spacing.tolist()}. Mend the header.")
    skew = np.abs(volume.direction.T @ volume.direction - np.eye(3)).max()
    if not skew <= MAX_SKEW:
        raise InputError(
            f"{path}: its direction cosines are {skew:.3g} off orthonormal, and the limit is "
            f"{MAX_SKEW}. Resample the scan onto perpendicular axes."
        )
    return volume


def orientation(image: Volume) -> NDArray[np.int64]:
    """For each stored axis, the nearest anatomical axis and whether it runs with it."""
    from nibabel.orientations import io_orientation

    affine = np.eye(4)
    affine[:3, :3] = image.direction
    return io_orientation(affine).astype(np.int64)


def in_ras(image: Volume, arrays: list[NDArray]) -> tuple[list[NDArray], NDArray]:
    """Views of arrays on the image's grid, and their spacing, with the axes in RAS order."""
    from nibabel.orientations import apply_orientation

    turn = orientation(image)
    spacing = image.spacing.astype(np.float64)[np.argsort(turn[:, 0])]
    return [apply_orientation(array, turn) for array in arrays], spacing


def _read_nifti(path: Path, blank: bool) -> Volume:
    require_extra("train", "nibabel", "isal")
    import nibabel
    from isal import igzip, isal_zlib  # over twice as fast as gzip
    from nibabel.spatialimages import HeaderDataError
    from nibabel.wrapstruct import WrapStructError

    opener: Callable = igzip.open if path.suffix.lower() == ".gz" else open
    faults: tuple = OSError, EOFError, ValueError, isal_zlib.error, HeaderDataError, WrapStructError
    try:
        with opener(path, "rb") as stream:
            second = nibabel.Nifti2Header.may_contain_header(stream.read(540))
        with opener(path, "rb") as stream:
            image = (nibabel.Nifti2Image if second else nibabel.Nifti1Image).from_stream(stream)
            shape = _checked_shape(path, image.shape)
            voxels = _zeros(shape) if blank else _in_memory(np.asanyarray(image.dataobj))
            stream.read(1)  # gzip checks its CRC only at the end
    except InputError:
        raise
    except faults as error:
        raise damaged(path, str(error).splitlines()[0]) from None
    unit = _MILLIMETRES_PER_NIFTI_UNIT.get(int(image.header["xyzt_units"]) % 8, 1.0)
    # The spacing is pixdim, as in ITK: some files have an affine of unit length.
    spacing = np.float32(image.header["pixdim"][1:4] * unit)
    return _volume(voxels.reshape(shape), spacing, image.affine[:3, :3], image.affine[:3, 3] * unit)


def _read_itk(path: Path, image_io: str, blank: bool) -> Volume:
    require_extra("train", "SimpleITK")
    import SimpleITK

    reader = SimpleITK.ImageFileReader()
    reader.SetImageIO(image_io)
    try:
        with in_utf8(path) as name:
            reader.SetFileName(name)
            reader.ReadImageInformation()
            size = (*reader.GetSize(), 1)[: max(3, reader.GetDimension())]
            shape = _checked_shape(path, (*size, reader.GetNumberOfComponents()))
            image: Any = reader if blank else reader.Execute()
    except RuntimeError as error:
        # For MetaImage, ITK's reason is whichever system error came last.
        reason = str(error).strip().splitlines()[-1]
        raise damaged(path, "ITK cannot read it" if "Reason:" in reason else reason) from None
    if blank:
        voxels = _zeros(shape)
    else:
        _check_compression(path, image_io)
        voxels = SimpleITK.GetArrayFromImage(image).T
        voxels = np.moveaxis(voxels, 0, -1) if reader.GetNumberOfComponents() > 1 else voxels
    axes = min(3, image.GetDimension())
    direction = np.eye(3)
    stored = np.reshape(image.GetDirection(), (image.GetDimension(), -1))
    direction[:axes, :axes] = stored[:axes, :axes]
    to_ras = np.array([-1.0, -1.0, 1.0])  # ITK counts to the left and the back
    volume = _volume(
        voxels.reshape(shape),
        (*image.GetSpacing(), 1.0)[:3],
        direction * to_ras[:, None],
        to_ras * (*image.GetOrigin(), 0.0)[:3],
    )
    header = {key: reader.GetMetaData(key) for key in reader.GetMetaDataKeys()}
    return replace(volume, segments=tuple(_segments(header)))


def _segments(header: dict[str, str]) -> Iterator[tuple[int, str]]:
    for key, name in header.items():
        if re.fullmatch(r"Segment[0-9]+_Name", key):
            value = header.get(key.replace("_Name", "_LabelValue"), "1").strip()
            if re.fullmatch(r"[0-9]{1,5}", value):
                yield int(value), name


def _zeros(shape: tuple[int, ...]) -> NDArray:
    return np.broadcast_to(np.float32(0), shape)


def _in_memory(voxels: NDArray) -> NDArray:
    """Copy voxels that are memory-mapped, since their file could change."""
    return np.array(voxels, order="K") if isinstance(voxels, np.memmap) else voxels


def _check_compression(path: Path, image_io: str) -> None:
    """Verify the checksum of compressed voxels, since ITK reads a damaged stream without error."""
    with path.open("rb") as file:
        header = re.match(_PACKED[image_io], file.read(_MAX_HEADER_BYTES))
        if header is None:
            return
        file.seek(header.end())
        check_stream(path, file, path.stat().st_size)


def _volume(voxels: NDArray, spacing: object, axes: NDArray, origin: NDArray) -> Volume:
    with np.errstate(invalid="ignore", divide="ignore"):
        direction = axes / np.linalg.norm(axes, axis=0)
    return Volume(np.moveaxis(voxels, 3, 0), np.array(spacing, np.float32), direction, origin)


def _checked_shape(path: Path, shape: tuple[int, ...]) -> tuple[int, ...]:
    """(x, y, z, channels), from the header, before any memory is spent."""
    channels = math.prod(shape[3:])
    if len(shape) < 2 or min(shape) < 1 or channels > MAX_MODALITIES:
        raise InputError(
            f"{path}: its shape is {shape}. Give a 2D or 3D scan with at most {MAX_MODALITIES} "
            "modalities on the fourth axis."
        )
    if math.prod(shape) > MAX_VOXELS:
        raise InputError(
            f"{path}: it has {math.prod(shape):,} voxels, and the limit is {MAX_VOXELS:,}. "
            "Crop or downsample it."
        )
    return (*(*shape, 1)[:3], channels)
