import numpy as np
import pytest
from scipy import ndimage, stats
from skimage.transform import resize


def test_intensities_are_clipped_and_standardised(scans):
    image = scans.images["case1"]
    expected = stats.zscore(np.minimum(image, np.percentile(image, 99)), axis=None)
    found = scans.slices(scans.write()).images[:3, 0]
    np.testing.assert_allclose(found, np.moveaxis(expected, 2, 0), atol=1e-6)


def test_clipping_spares_a_scan_that_is_nearly_empty(scans):
    scans.images["case1"][:] = 0
    scans.images["case1"][5, 5, 1] = 9
    assert scans.slices(scans.write()).images[1, 0, 5, 5] == pytest.approx(np.sqrt(575))


@pytest.mark.parametrize(("spacing", "size"), [(3.0, (8, 6)), (1.0, (24, 18))])
def test_resampling_agrees_with_scikit_image(scans, spacing, size):
    found = scans.slices(scans.write(), spacing=spacing, window=size, clip_percentile=100)
    plane = stats.zscore(scans.images["case1"].astype(float), axis=None)[..., 1]
    np.testing.assert_allclose(found.images[1, 0], resize(plane, size, mode="edge"), atol=1e-6)


@pytest.mark.parametrize("spacing", [0.7, 1.1, "fit"])
def test_masks_stay_on_their_images(scans, spacing):
    scans.images = {case: np.int16(mask == 2) for case, mask in scans.masks.items()}
    found = scans.slices(scans.write(), spacing=spacing, window=(40, 33))
    image, mask = found.images[1, 0], found.labels[1] == 2
    bright = ndimage.center_of_mass(image > image.max() / 2)
    np.testing.assert_allclose(bright, ndimage.center_of_mass(mask), atol=0.3)


def test_the_crop_is_central_and_what_it_cuts_still_counts(scans):
    found = scans.slices(scans.write(), window=(8, 16))
    mask = scans.masks["case1"]
    assert np.array_equal(found.labels[1], np.pad(mask[4:12, :, 1], [(0, 0), (2, 2)]))
    assert found.reference[0].tolist() == [36, 18]
    assert not found.images[..., :2].any()


def test_the_mask_does_not_steer_the_images(scans):
    before = scans.slices(scans.write("a"), spacing="fit", window=(8, 8))
    scans.masks = {case: np.roll(mask, 5, axis=0) for case, mask in scans.masks.items()}
    after = scans.slices(scans.write("b"), spacing="fit", window=(8, 8))
    assert np.array_equal(before.images, after.images)
    assert not np.array_equal(before.labels, after.labels)


def test_fit_crops_nothing(scans):
    scans.masks["case1"][:] = 1
    found = scans.slices(scans.write(), spacing="fit", window=(32, 32))
    assert found.reference[0, 0] == found.labels[:3].sum() == 3 * 32 * 24


@pytest.mark.parametrize(
    ("plane", "spacing", "slices"),
    [
        ("sagittal", (1, 1, 5), 16),
        ("coronal", (1, 1, 5), 12),
        ("coarsest", (4, 1, 1), 16),
        ("coarsest", (1.05, 1, 1), 3),
    ],
)
def test_planes(scans, plane, spacing, slices):
    scans.affine = np.diag([*spacing, 1.0])
    assert scans.slices(scans.write(), plane=plane).starts[1] == slices


def test_slices_come_in_the_order_asked(scans):
    scans.images["case2"], scans.masks["case2"] = (
        arrays["case2"][..., :2] for arrays in (scans.images, scans.masks)
    )
    found = scans.prepare(scans.write()).slices(["case2", "case6", "case1"])
    assert found.starts.tolist() == [0, 2, 5]
    assert found.reference.tolist() == [[32, 9], [96, 18], [36, 18]]
    assert np.array_equal(found.labels[2], scans.masks["case6"][..., 0])
