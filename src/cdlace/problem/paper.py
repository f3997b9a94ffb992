"""The settings of Chun and Fessler, section V-A. The library and the study both use these."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Training:
    max_iter: int = 3000
    tol: float = 1e-5  # of the stopping rule (26)
    # α by model; cdl-raw is CDL without contrast normalisation.
    alpha: dict[str, float] = field(
        default_factory=lambda: {"cdl": 1.0, "cdl-ace": 0.4, "cdl-raw": 0.4}
    )
    beta: float = 25.0
    difference: Literal["gradient", "laplacian", "axial"] = "laplacian"
    boundary: Literal["reflective", "periodic"] = "reflective"


@dataclass(frozen=True)
class Denoising:
    """The weights are multiples of σ, for images on [0, 1]."""

    tv_weight: float = 0.8
    tv_max_iter: int = 200
    cdl_alpha: float = 2.5  # α′ of (24) for CDL filters
    cdl_beta: float = 10.0  # β′ likewise, with the first-order difference
    ace_scale: float = 5.5  # CDL-ACE uses its training's α and β times this
    max_iter: int = 100
    tol: dict[float, float] = field(default_factory=lambda: {5.0: 2.5e-2, 10.0: 1e-3})  # by SNR

    def tol_at(self, snr_db: float) -> float:
        """The tolerance of the nearest SNR that has one."""
        return self.tol[min(self.tol, key=lambda level: abs(level - snr_db))]
