"""Pixels that carry no measurement."""

import numpy as np

from cdlace.arrays import Array

_NO_DATA = (3.4e38, float(np.finfo(np.float32).max))  # float32's ends, by convention
_MIRRORED = 12  # pixels into a hole


def missing_pixels(image: Array, no_data: float | None = None) -> Array:
    """True where a value is masked, NaN, at an end of float32's range, or equal to `no_data`."""
    values, missing = np.ma.getdata(image), np.ma.getmaskarray(image)
    if values.dtype.kind == "f":
        size = np.abs(values, dtype=float)
        missing = (
            missing | np.isnan(size) | ((size >= _NO_DATA[0]) & (size <= _NO_DATA[1] * 1.0001))
        )
    return missing if no_data is None else missing | (values == no_data)


def filled(plane: Array, missing: Array) -> Array:
    """Holes take the mirror image of their rims, noise and all. Deeper in, they are flat."""
    if not missing.any() or missing.all():
        return np.where(missing, 0.0, plane)
    from scipy import ndimage  # slow to load, and most pictures have no holes

    depth, nearest = ndimage.distance_transform_edt(missing, return_indices=True)
    mirrored = (2 * nearest - np.indices(plane.shape)).T.clip(0, np.array(plane.shape) - 1).T
    values = np.where(missing[*mirrored], plane[*nearest], plane[*mirrored])
    return np.where(depth > _MIRRORED, np.median(plane[~missing]), values)


def filled_layers(layers: Array, missing: Array) -> Array:
    """Each channel of (rows, columns, channels), `filled`."""
    if not missing.any():
        return layers
    return np.dstack([filled(layers[..., c], missing[..., c]) for c in range(layers.shape[2])])
