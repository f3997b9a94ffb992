"""The sizes of a convolutional problem."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Geometry:
    """Images of these `shapes`, and square filters of side `filter_size`."""

    shapes: tuple[tuple[int, ...], ...]
    filter_size: int

    def code_shape(self, image: int) -> tuple[int, ...]:
        """Codes lie on the padded grid, so that P_B Σ d ⊛ z is a "valid" convolution."""
        return tuple(side + self.filter_size - 1 for side in self.shapes[image])
