"""A set of filters with the model that they were trained for, and its file formats."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from cdlace.arrays import Array
from cdlace.io.storage import PathLike, atomic, load_archive, save_archive
from cdlace.problem.highpass import HighPass
from cdlace.validation import check_choice, check_values

KIND, VERSION = "dictionary", 1
MAX_FILTERS, MAX_FILTER_SIZE = 4096, 128
MODELS = ("cdl-ace", "cdl")
PREPROCESSINGS = ("none", "zero-mean", "contrast")


@dataclass(frozen=True, eq=False)
class Dictionary:
    """Convolutional filters of shape (K, p, p). `Dictionary(filters)` wraps a bare array.

    Attributes:
        model: "cdl" or "cdl-ace", or None if the filters' origin is unknown.
        preprocessing: what was done to the training images.
        alpha: the weight of the ℓ₁ penalty in training.
        highpass: the filter R of CDL-ACE.
        objective: the training objective at the start and after each iteration.
        usage: the ℓ₁ norm of each filter's training codes.
        training: the solver's settings, and why and when it stopped.
    """

    filters: Array = field(repr=False)
    model: str | None = None
    preprocessing: str = "none"
    alpha: float | None = None
    highpass: HighPass | None = None
    objective: Array = field(default_factory=lambda: np.empty(0), repr=False)
    usage: Array = field(default_factory=lambda: np.empty(0), repr=False)
    training: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        filters = np.array(self.filters, order="C")
        if filters.ndim != 3 or filters.shape[1] != filters.shape[2] or len(filters) > MAX_FILTERS:
            raise ValueError(
                f"filters must have shape (K, p, p) with K ≤ {MAX_FILTERS}, not {filters.shape}; "
                "for (p, p, K) use Dictionary.from_sporco"
            )
        check_values(filters, "the array of filters")
        if not filters.any():
            raise ValueError("the filters are all zero")
        if self.model is not None:
            check_choice("model", self.model, MODELS)
        check_choice("preprocessing", self.preprocessing, PREPROCESSINGS)
        object.__setattr__(self, "filters", filters if filters.dtype.kind == "f" else filters * 1.0)

    def by_use(self) -> Array:
        """The filters, the most used first."""
        return (
            self.filters[np.argsort(-self.usage, kind="stable")]
            if len(self.usage)
            else self.filters
        )

    def _metadata(self) -> dict[str, Any]:
        names = ("model", "preprocessing", "alpha", "training")
        highpass = asdict(self.highpass) if self.highpass else None
        return {name: getattr(self, name) for name in names} | {"highpass": highpass}

    def save(self, path: PathLike) -> None:
        """Write a versioned .npz to exactly `path`, replacing any file there in one step."""
        arrays = {"filters": self.filters, "objective": self.objective, "usage": self.usage}
        save_archive(path, KIND, VERSION, self._metadata(), arrays)

    @classmethod
    def load(cls, path: PathLike) -> "Dictionary":
        header, arrays = load_archive(path, KIND, VERSION)
        try:
            highpass = header.pop("highpass")
            return cls(highpass=HighPass(**highpass) if highpass else None, **header, **arrays)
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is damaged: {error}") from error

    def to_sporco(self) -> Array:
        """The filters as (p, p, K), the order of SPORCO and of the MATLAB toolboxes."""
        return np.moveaxis(self.filters, 0, -1).copy()

    @classmethod
    def from_sporco(cls, filters: Array) -> "Dictionary":
        """Wrap grey filters of shape (p, p, K), or SPORCO's inner (p, p, 1, 1, K)."""
        filters = np.asarray(filters)
        if (
            filters.ndim < 3
            or filters.shape[0] != filters.shape[1]
            or set(filters.shape[2:-1]) - {1}
        ):
            raise ValueError(f"expected grey filters of shape (p, p, K), not {filters.shape}")
        return cls(np.moveaxis(filters.reshape(*filters.shape[:2], -1), -1, 0))

    def to_mat(self, path: PathLike, variable: str = "D") -> None:
        """Write the filters alone to a MATLAB file, as (p, p, K)."""
        from scipy.io import savemat

        with atomic(path) as partial:
            savemat(partial, {variable: self.to_sporco()}, appendmat=False)

    @classmethod
    def from_mat(cls, path: PathLike, variable: str | None = None) -> "Dictionary":
        """Read (p, p, K) filters from a MATLAB file: `variable`, or its only stack."""
        from scipy.io import loadmat
        from scipy.io.matlab import MatReadError

        try:
            content = loadmat(path, appendmat=False)
        except NotImplementedError as error:
            raise ValueError(f"{path} is in MATLAB's format 7.3; save it with -v7") from error
        except (MatReadError, ValueError) as error:
            raise ValueError(f"{path} is damaged or is no MATLAB file ({error})") from error
        found = [name for name, value in content.items() if np.ndim(value) >= 3]
        if variable is None and len(found) == 1:
            variable = found[0]
        if variable not in found:
            raise ValueError(f"{path}: name the filters with variable=; its stacks are {found}")
        return cls.from_sporco(content[variable])
