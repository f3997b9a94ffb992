"""The SOAP optimiser (Vyas et al. 2024) for stacks of small matrices."""

import torch
from torch import Tensor

_MEAN_RATE, _SQUARE_RATE = 0.08, 0.02
_REFRESH = 50  # steps between eigendecompositions
_LARGEST = 2.0  # of a step in any direction. Adam's own are rarely above 1.


def initial_state(weights: Tensor) -> dict[str, Tensor]:
    state = {"mean": torch.zeros_like(weights), "square": torch.zeros_like(weights)}
    if weights.ndim == 3:
        for side, length in zip(("left", "right"), weights.shape[1:], strict=True):
            state[side] = weights.new_zeros(len(weights), length, length)
            state[side + "_basis"] = torch.zeros_like(state[side])
    return state


@torch.no_grad()
def direction(gradient: Tensor, state: dict[str, Tensor], step: int) -> Tensor:
    """Adam's step, taken in the eigenbases of each matrix gradient's row and column covariances.

    Natural images make the loss far steeper along low frequencies than high ones, and these bases
    line up with that. Weights that are not stacks of matrices get Adam's step itself.
    """
    mean = state["mean"].lerp_(gradient, _MEAN_RATE) / (1 - (1 - _MEAN_RATE) ** (step + 1))
    if rotated := gradient.ndim == 3:
        state["left"].baddbmm_(gradient, gradient.mT, beta=1 - _SQUARE_RATE, alpha=_SQUARE_RATE)
        state["right"].baddbmm_(gradient.mT, gradient, beta=1 - _SQUARE_RATE, alpha=_SQUARE_RATE)
        if step < 10 or step % _REFRESH == 0:
            for side in ("left", "right"):
                state[side + "_basis"].copy_(torch.linalg.eigh(state[side].double()).eigenvectors)
        left, right = state["left_basis"], state["right_basis"]
        gradient, mean = left.mT @ gradient @ right, left.mT @ mean @ right
    square = state["square"].lerp_(gradient**2, _SQUARE_RATE) / (
        1 - (1 - _SQUARE_RATE) ** (step + 1)
    )
    scaled = mean / (square.sqrt() + 1e-12)
    # In a fresh basis the squares belong to other directions, and may be nearly zero.
    scaled.clamp_(-_LARGEST, _LARGEST)
    return left @ scaled @ right.mT if rotated else scaled
