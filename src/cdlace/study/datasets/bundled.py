"""Image sets cut from the photographs that are inside scikit-image's wheel."""

from collections.abc import Callable
from importlib.resources import files

import numpy as np
from PIL import Image

from cdlace.arrays import Array
from cdlace.images.contrast import to_grey
from cdlace.images.tiles import centre

_TRAINING = ("camera", "astronaut", "coffee", "rocket", "brick", "chelsea", "coins")


def photograph(name: str) -> Array:
    """On [0, 1], in colour if it has any. The file is read directly, so nothing is downloaded."""
    file = files("skimage") / "data" / f"{name}.{'jpg' if name == 'rocket' else 'png'}"
    with Image.open(str(file)) as image:
        return np.asarray(image) / 255


def _grey(name: str) -> Array:
    return to_grey(photograph(name))


def _halved(image: Array) -> Array:
    rows, columns = (length // 2 for length in image.shape)
    return image[: 2 * rows, : 2 * columns].reshape(rows, 2, columns, 2).mean((1, 3))


def _training() -> dict[str, Array]:
    from skimage.transform import resize

    greys = {name: _grey(name) for name in _TRAINING}
    squares = {name: centre(image, min(image.shape)) for name, image in greys.items()}
    squares |= {f"{name}-300": centre(greys[name], 300) for name in _TRAINING[:3]}
    return {name: resize(image, (100, 100), anti_aliasing=True) for name, image in squares.items()}


def _validation() -> dict[str, Array]:
    names = ("camera", "astronaut", "coffee", "chelsea")
    return {f"{name}-128": centre(_halved(_grey(name)), 128) for name in names}


BUNDLED: dict[str, Callable[[], dict[str, Array]]] = {
    "training": _training,
    "validation": _validation,
    "motorcycle": lambda: {"motorcycle": _halved(_grey("motorcycle_left"))},
    "motorcycle-256": lambda: {"motorcycle-256": centre(_grey("motorcycle_left"), 256)},
    "colour": lambda: {n: photograph(n) for n in ("astronaut", "coffee", "chelsea", "rocket")},
}
