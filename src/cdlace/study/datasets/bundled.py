"""Image sets cut from the photographs that are inside scikit-image's wheel."""

from collections.abc import Callable

import skimage.data

from cdlace.arrays import Array
from cdlace.images.contrast import to_grey
from cdlace.images.tiles import centre

_TRAINING = ("camera", "astronaut", "coffee", "rocket", "brick", "chelsea", "coins")
# Every other photograph in the wheel, but for the motorcycle.
_PANEL = "cell clock grass gravel hubble_deep_field immunohistochemistry microaneurysms moon page"
_PANEL += " retina text"
_PANEL_SIDE = 256


def photograph(name: str) -> Array:
    """On [0, 1], in colour if it has any."""
    if name == "motorcycle":
        return skimage.data.stereo_motorcycle()[0] / 255
    return getattr(skimage.data, name)() / 255


def _grey(name: str) -> Array:
    return to_grey(photograph(name))


def _reduced(image: Array, factor: int = 2) -> Array:
    rows, columns = (length // factor for length in image.shape)
    whole = image[: factor * rows, : factor * columns]
    return whole.reshape(rows, factor, columns, factor).mean((1, 3))


def _training() -> dict[str, Array]:
    from skimage.transform import resize

    greys = {name: _grey(name) for name in _TRAINING}
    squares = {name: centre(image, min(image.shape)) for name, image in greys.items()}
    squares |= {f"{name}-300": centre(greys[name], 300) for name in _TRAINING[:3]}
    return {name: resize(image, (100, 100), anti_aliasing=True) for name, image in squares.items()}


def _panel() -> dict[str, Array]:
    greys = {name: _grey(name) for name in _PANEL.split()}
    return {
        name: centre(_reduced(image, max(min(image.shape) // _PANEL_SIDE, 1)), _PANEL_SIDE)
        for name, image in greys.items()
    }


BUNDLED: dict[str, Callable[[], dict[str, Array]]] = {
    "training": _training,
    "validation": lambda: {f"{n}-128": centre(_reduced(_grey(n)), 128) for n in _TRAINING},
    "motorcycle": lambda: {"motorcycle": _reduced(_grey("motorcycle"))},
    "motorcycle-256": lambda: {"motorcycle-256": centre(_grey("motorcycle"), 256)},
    "panel": _panel,
    "colour": lambda: {n: photograph(n) for n in ("astronaut", "coffee", "chelsea", "rocket")},
}
