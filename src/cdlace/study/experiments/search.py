"""The one way in which parameters are tuned."""

from collections.abc import Callable
from typing import Any


def search_grid(
    quality: Callable[[float], float], start: float, points: int, ratio: float, max_points: int
) -> list[dict[str, Any]]:
    """Score a geometric grid about `start`, and widen it while its best value lies on an edge."""

    def value(step: int) -> float:
        return float(f"{start * ratio**step:.4g}")

    scores = {step: quality(value(step)) for step in range(-(points // 2), (points + 1) // 2)}
    while True:
        best = max(scores, key=scores.__getitem__)
        missing = [step for step in (best - 1, best + 1) if step not in scores]
        if not missing or len(scores) >= max_points:
            break
        scores[missing[0]] = quality(value(missing[0]))
    return [
        {
            "parameter": value(step),
            "validation_psnr": scores[step],
            "chosen": step == best,
            "on_edge": step == best and bool(missing),
        }
        for step in sorted(scores)
    ]
