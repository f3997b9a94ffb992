"""Clean training crops: photographs, drawings and glowing specimens, as (side, side, channels)."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import gaussian_filter

from cdlace.arrays import Array

_LUMA = np.array([[0.299], [0.587], [0.114]], np.float32)


class Dice(np.random.Generator):
    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def spread(self, low: float, high: float) -> float:
        """Uniform in its logarithm."""
        return float(low * (high / low) ** self.random())

    def white(self, *shape: int) -> Array:
        return self.standard_normal(shape, np.float32)

    def field(self, side: int, knots: int) -> Array:
        """A smooth random surface (side, side, 1) of about unit deviation."""
        return _resized(self.white(knots, knots, 1), side)


def _resized(image: Array, side: int) -> Array:
    planes = (Image.fromarray(plane) for plane in image.transpose(2, 0, 1))
    return np.dstack(
        [np.asarray(plane.resize((side, side), Image.Resampling.BICUBIC)) for plane in planes]
    )


def blur(image: Array, width: float) -> Array:
    return gaussian_filter(image, width, axes=(0, 1), truncate=3)


def crop(dice: Dice, image: Array, side: int) -> Array:
    """A random square, in one of its eight orientations. A small image is mirrored to fit."""
    top, left = dice.integers(np.maximum(np.array(image.shape[:2]) - side, 0) + 1)
    square = image[top : top + side, left : left + side]
    square = np.pad(square, [*((0, side - n) for n in square.shape[:2]), (0, 0)], "symmetric")
    square = np.rot90(square, int(dice.integers(4)))[:: dice.choice([-1, 1])]
    return square.astype(np.float32) / (255 if image.dtype == np.uint8 else 1)


@cache
def _font(size: int) -> ImageFont.ImageFont | ImageFont.FreeTypeFont:
    return ImageFont.load_default(size)


class Scenes:
    def __init__(self, dice: Dice, photographs: Sequence[Array], side: int, channels: int) -> None:
        self.dice, self.photographs, self.side, self.channels = dice, photographs, side, channels

    def _in_channels(self, image: Array) -> Array:
        if image.shape[2] > self.channels:
            return image @ _LUMA
        return image * np.ones(self.channels, np.float32)

    def photograph(self, zoom: float = 1.0) -> Array:
        chosen = self.photographs[int(self.dice.integers(len(self.photographs)))]
        square = self._in_channels(crop(self.dice, chosen, round(self.side / zoom)))
        return square if len(square) == self.side else _resized(square, self.side).clip(0, 1)

    def recoloured(self, image: Array) -> Array:
        """Other hues and another exposure than the training photographs have."""
        dice = self.dice
        if dice.chance(0.4):
            image = image[..., dice.permutation(self.channels)]
        if dice.chance(0.3):
            image = image * dice.uniform(0.5, 1, self.channels).astype(np.float32)
        return image ** dice.spread(0.7, 1.8) if dice.chance(0.4) else image

    def drawing(self) -> Array:
        """Shapes, rules and lettering, with or without anti-aliasing."""
        dice, fineness = self.dice, int(self.dice.choice([1, 2, 2]))
        side = self.side * fineness

        def ink() -> tuple[int, ...]:
            grey = dice.choice([0, 255, int(dice.integers(256))])
            return tuple(map(int, grey + dice.random() ** 2 * (dice.integers(256, size=3) - grey)))

        canvas = Image.new("RGB", (side, side), ink())
        pen = ImageDraw.Draw(canvas)
        for _ in range(dice.integers(2, self.side // 6)):
            corner = dice.uniform(-0.2, 1, 2) * side
            box = [*corner, *(corner + [dice.spread(2, side) for _ in range(2)])]
            shape = dice.integers(4)
            if shape < 2:
                (pen.rectangle, pen.ellipse)[shape](box, ink(), ink())
            else:
                points = list(dice.uniform(-0.3, 1.3, 6) * side)
                pen.line(points, ink(), int(dice.spread(1, 12)))
        if dice.chance(0.6):
            size, colour = int(dice.spread(8, 30)) * fineness, ink()
            for top in range(int(dice.integers(side // 2)), side, size + size // 4):
                text = "".join(map(chr, dice.integers(40, 123, 2 * side // size)))
                pen.text((dice.uniform(-size, side / 3), top), text, colour, _font(size))
        return self._in_channels(np.asarray(canvas.reduce(fineness), np.float32) / 255)

    def close_up(self) -> Array:
        """What a camera of many megapixels sees: smooth at the scale of its pixels."""
        dice = self.dice
        image = self.photograph(dice.spread(1, 4.5) if dice.chance(0.75) else dice.spread(0.6, 1))
        if dice.chance(0.3):
            image = blur(image, dice.uniform(2, 5))
            image += dice.uniform(0.1, 0.8) * (self.drawing() - image)
        return self.recoloured(blur(image, dice.spread(0.35, 1.8)))

    def still_life(self) -> Array:
        """Soft-edged objects and lettering on plain surfaces."""
        dice, ground = self.dice, blur(self.close_up(), self.dice.uniform(0.7, 3))
        ground += dice.uniform(0, 0.85) * (ground.mean((0, 1)) - ground)
        objects = blur(self.drawing(), dice.spread(0.6, 2.5))
        return ground + dice.uniform(0, 0.9) * dice.chance(0.7) * (objects - ground)

    def _litter(self) -> Array:
        """Pebbles or blades that overlap and shade each other, drawn large and reduced."""
        dice, side = self.dice, 3 * self.side
        canvas = Image.new("F", (side, side), dice.uniform(0, 0.3))
        pen = ImageDraw.Draw(canvas)
        size, shadow, is_blade = dice.spread(6, 24), dice.uniform(0, 0.8), dice.chance(0.45)
        count = int(dice.uniform(1, 2) * (1 + is_blade) * (side / size) ** 2)
        sizes = size * np.exp(0.4 * dice.normal(size=(count, 1)))
        angles = dice.uniform(0, np.pi) + dice.spread(0.2, 3) * dice.normal(size=count)
        reaches = sizes * np.stack([np.cos(angles), np.sin(angles)], 1)
        if not is_blade:
            reaches = sizes * dice.uniform(0.4, 0.9, (count, 2))
        centres = dice.uniform(0, side, (count, 2))
        boxes = np.hstack([centres - reaches, centres + reaches]).tolist()
        tones = dice.uniform(0.3, 1, count) * np.linspace(dice.uniform(0.3, 1), 1, count)
        for box, tone in zip(boxes, tones.tolist(), strict=True):
            if is_blade:
                pen.line(box, tone, 1 + int(size / 5))
            else:
                pen.ellipse(box, tone, shadow * tone, 1 + int(size / 12))
        grey = np.asarray(canvas.reduce(3))[..., None]
        tint = dice.uniform(0.6, 1, self.channels).astype(np.float32)
        return dice.uniform(0, 0.3) + dice.uniform(0.3, 0.7) * grey * tint

    def texture(self) -> Array:
        """Fine detail from edge to edge, which leaves no flat place to read the noise from."""
        if self.dice.chance(0.35):
            return self._litter()
        zoom = self.dice.spread(0.4, 1)
        crops = [self.photograph(zoom) for _ in range(5)]
        return max(crops, key=lambda x: np.quantile(blur(np.diff(x[..., :1], axis=0) ** 2, 2), 0.1))

    def _strands(self) -> Array:
        """Fibres, membranes and spots."""
        dice, side = self.dice, 2 * self.side
        canvas = Image.new("F", (side, side))
        pen = ImageDraw.Draw(canvas)
        heading, disorder = dice.uniform(0, np.pi), dice.spread(0.1, 3)
        length, bend = dice.spread(0.5, 25), dice.spread(0.02, 0.7)
        for _ in range(int(dice.spread(2, 70) * (self.side / 80) ** 2)):
            angles = heading + disorder * dice.normal() + np.cumsum(bend * dice.normal(size=10))
            moves = length * np.stack([np.cos(angles), np.sin(angles)], 1)
            path = dice.uniform(0, side, 2) + np.cumsum(moves, 0) - moves.sum(0) / 2
            pen.line(list(path.ravel()), dice.spread(0.15, 1), int(dice.spread(1, 7)))
        return np.asarray(canvas.reduce(2))[..., None]

    def _bodies(self) -> Array:
        """Mottled blobs, or their outlines."""
        dice, side = self.dice, self.side
        level = dice.field(side, 2 + int(side / dice.spread(8, 50))) - dice.uniform(0, 1.2)
        edge = np.tanh(level * dice.spread(3, 25))
        mottle = np.exp(dice.uniform(0, 0.5) * dice.field(side, int(side / dice.spread(2, 8))))
        return mottle * (1 - edge**2 if dice.chance(0.25) else (1 + edge) / 2)

    def _stars(self) -> Array:
        dice, sky = self.dice, np.zeros((self.side, self.side, 1), np.float32)
        count = int(dice.spread(2, 80))
        sky[*dice.integers(self.side, size=(2, count)), 0] = 0.03 ** dice.random(count)
        return sky

    def _glow(self) -> Array:
        dice, kind = self.dice, self.dice.random()
        if kind < 0.4:
            glow = self.photograph(dice.spread(0.7, 2.5)).mean(2, keepdims=True)
            if dice.chance(0.6):
                glow = abs(glow - blur(glow, dice.uniform(1.5, 5)))
            glow = (glow - glow.min()) ** dice.uniform(1, 2.2)
        else:
            glow = (
                self._strands() if kind < 0.7 else self._bodies() if kind < 0.92 else self._stars()
            )
        glow = blur(glow, dice.spread(0.6, 2))
        glow += dice.spread(0.05, 3) * blur(glow, dice.uniform(2, 6))  # light from out of focus
        glow *= 1 + np.tanh(dice.field(self.side, 2 + self.side // 30) * dice.uniform(0, 2))
        return glow / (glow.max() + 1e-9)

    def specimen(self) -> Array:
        """Fluorescence and astronomy: light on a dark ground, with a dye for each colour."""
        dice = self.dice
        dyes = np.eye(self.channels) + dice.random((self.channels,) * 2) ** 4 * (self.channels > 1)
        glows = np.dstack([dice.spread(0.12, 1.25) * self._glow() for _ in dyes])
        return (glows @ dyes.astype(np.float32) + dice.spread(0.002, 0.12)).clip(0, 1)
