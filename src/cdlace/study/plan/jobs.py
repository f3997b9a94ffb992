"""The settings of each job: only those that it depends on, so that only their changes rerun it."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

from cdlace.denoising.catalogue import METHODS
from cdlace.study.code import PACKAGE, reference
from cdlace.study.plan.schema import Settings, Training, Variation, Weighting
from cdlace.study.plan.settings import merged

TABLE1_METHODS = ["noisy", "wiener", "tv", "cdl", "cdl-ace"]
LEARNED = ["cdl", "cdl-ace"]
TUNED_VARIANTS = ["cdl-ace-retuned", "cdl-ace-reciprocal", "cdl-ace-oracle", "cdl-ace-firm"]
EXTENDED_METHODS = ["cdl-ace-periodic", *TUNED_VARIANTS, "unrolled"]
PREPROCESSING = {"cdl": "contrast", "cdl-ace": "none", "cdl-raw": "zero-mean"}
BUILT_IN_METHODS = [name for name in METHODS if name != "bm3d"]
ABLATIONS: dict[str, dict[str, bool]] = {
    "shipped": {},
    "fixed-thresholds": {"weighted": False},
    "no-lowpass": {"lowpass": False},
    "momentum": {"momentum": True},
}
SHIPPED = PACKAGE / "shipped"


def names(levels: list[float]) -> list[str]:
    """Noise levels as they appear in file names."""
    return [f"{level:.12g}" for level in levels]


def batches(realizations: int, size: int) -> list[str]:
    return [f"{first}-{first + size - 1}" for first in range(0, realizations, size)]


def in_batch(batch: str) -> list[int]:
    first, last = map(int, batch.split("-"))
    return list(range(first, last + 1))


def installed(*packages: str) -> list[str]:
    return [package for package in packages if find_spec(package)]


def users_method(name: str) -> dict[str, Any]:
    """A method of `cdlace.denoise`. BM3D is called directly, to handle colour its own way."""
    function, options = {
        "bm3d": ("denoisers.bm3d:denoise_bm3d", {}),
        "unrolled-blind": ("study.as_users:denoise_blind", {}),
    }.get(name, ("denoising.image:denoise", {"method": name}))
    return {"name": name, "function": reference(function), "options": options}


class Plan:
    """A dictionary is named KIND-FILTERS, or KIND-FILTERS.VARIATION in the sensitivity study."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.folder = f"results/{settings.study}"
        self.variations = {n: v for n, v in settings.sensitivity.variations.items() if v}
        self.sets = {n: s for n, s in settings.sensitivity.sets.items() if s}
        training = settings.training
        self.figure_dictionaries = [f"{kind}-{training.figure_filters}" for kind in PREPROCESSING]
        self.table_dictionaries = [f"{kind}-{training.table_filters}" for kind in LEARNED]
        self.dictionaries = list(dict.fromkeys(self.table_dictionaries + self.figure_dictionaries))

    def tables(self, name: str, folder: str | None = None) -> list[str]:
        return [f"{folder or self.folder}/tables/{name}.{kind}" for kind in ("csv", "md", "tex")]

    def figures(self, name: str, folder: str | None = None) -> list[str]:
        return [f"{folder or self.folder}/figures/{name}.{kind}" for kind in ("png", "pdf")]

    def dictionary_files(self, dictionaries: list[str]) -> list[str]:
        return [f"{self.folder}/dictionaries/{name}.npz" for name in dictionaries]

    def images(self, role: str) -> dict[str, Any]:
        """A role is one of `data`'s, train.VARIATION, or set.NAME."""
        kind, _, name = role.partition(".")
        sources: Any
        if kind == "set":
            sources = self.sets[name]
        else:
            sources = self.variations[name].train if name else getattr(self.settings.data, kind)
        crops: dict[Any, int] = self.settings.data.crop
        return {"sources": sources, "crop": crops.get(kind), "colour": False}

    def note(self, *roles: str) -> str:
        """The sentence with which a table or figure says what data it used."""
        titles = {"train": "Training", "validation": "Tuning", "set": "Sets"}
        parts = [f"Study {self.settings.study}."]
        for role in roles:
            images = self.images(role)
            crop = f" (central {images['crop']} pixels)" if images["crop"] else ""
            sources = ", ".join(s if ":" in s else Path(s).name or s for s in images["sources"])
            remark = (
                "" if role.split(".")[0] in titles else ", a stand-in for the paper's unnamed image"
            )
            parts.append(f"{titles.get(role.split('.')[0], 'Test')}: {sources}{crop}{remark}.")
        return " ".join(parts)

    def _training(self, variation: str) -> Training:
        changes = self.variations[variation].training if variation else {}
        return Training(**merged(self.settings.training.model_dump(), changes))

    def problem(self, dictionary: str) -> dict[str, Any]:
        """The learning problem behind a dictionary."""
        name, _, variation = dictionary.partition(".")
        kind: Any = name.rpartition("-")[0]
        training = self._training(variation)
        highpass = training.model_dump(include={"beta", "difference", "boundary"})
        return {
            "model": "cdl-ace" if kind == "cdl-ace" else "cdl",
            "highpass": highpass if kind == "cdl-ace" else None,
            "alpha": training.alpha[kind],
            "filter_size": training.filter_size,
        }

    def training(self, dictionary: str) -> dict[str, Any]:
        name, _, variation = dictionary.partition(".")
        kind, _, count = name.rpartition("-")
        solver = self._training(variation).model_dump(include={"max_iter", "tol", "seed"})
        rest = {"n_filters": int(count), "preprocessing": PREPROCESSING[kind]}
        return self.problem(dictionary) | solver | rest

    def prepared(self, dictionary: str) -> str:
        variation = dictionary.partition(".")[2]
        role = f"train.{variation}" if variation and self.variations[variation].train else "train"
        return f"{self.folder}/prepared/{role}/{self.training(dictionary)['preprocessing']}.npz"

    def model_files(self, method: str, variation: str = "") -> list[str]:
        """The file with the filters or weights that `method` uses, if it uses any."""
        if method == "unrolled":
            return [str(SHIPPED / "unrolled.npz")]
        if not method.startswith("cdl"):
            return []
        changes = self.variations.get(variation, Variation())
        kind = "cdl" if (method == "cdl") != changes.swap_filters else "cdl-ace"
        name = f"{kind}-{self._training(variation).table_filters}"
        if variation and (
            changes.train or self.training(f"{name}.{variation}") != self.training(name)
        ):
            name += f".{variation}"
        return self.dictionary_files([name])

    def method(self, name: str, snr: str = "0", variation: str = "") -> dict[str, Any]:
        """A denoiser as `trials.build_denoiser` takes it."""
        table = self.settings.table1
        if name.startswith("cdl"):
            return self._dictionary_method(name, float(snr), variation)
        function, options = {
            "noisy": ("study.trials:keep_noise", {}),
            "wiener": ("denoisers.wiener:denoise_wiener", {"as_published": True}),
            "tv": (
                "denoisers.tv:denoise_tv",
                {"weight": table.tv_weight, "max_iter": table.tv_max_iter},
            ),
            "bm3d": ("denoisers.bm3d:denoise_bm3d", {}),
            "unrolled": ("denoisers.unrolled:denoise_unrolled", {}),
        }[name]
        load = (
            {"load": reference("unrolled.network:UnrolledDenoiser")} if name == "unrolled" else {}
        )
        return {"name": name, "function": reference(function), "options": options, **load}

    def _dictionary_method(self, name: str, snr: float, variation: str) -> dict[str, Any]:
        table, training = self.settings.table1, self._training(variation)
        options: dict[str, Any] = {
            "alpha": table.cdl_alpha,
            "beta": table.cdl_beta,
            "difference": "gradient",
        }
        if name != "cdl":
            options["alpha"] = table.ace_scale * training.alpha["cdl-ace"]
            options |= {"beta": table.ace_scale * training.beta, "difference": training.difference}
        options["beta"] *= self.variations.get(variation, Variation()).beta_factor
        options["tol"] = table.tol[min(table.tol, key=lambda level: abs(level - snr))]
        variant: Any = name.removeprefix("cdl-ace-")
        boundary = "periodic" if variant == "periodic" else training.boundary
        options |= {"max_iter": table.max_iter, "boundary": boundary}
        function = "denoisers.ace:denoise_ace"
        if variant in ("reciprocal", "oracle"):
            function, options["weighting"] = "denoisers.ace_weighted:denoise_ace_weighted", variant
        if variant == "firm":
            options["concavity"] = self.settings.extended.firm_concavity
        method = {"name": name, "function": reference(function), "options": options}
        if name in TUNED_VARIANTS:
            option = "parameter" if "weighting" in options else "alpha"
            method["tune"] = {"option": option, "start": self.settings.extended.starts[variant]}
        return method | {"load": reference("dictionary:Dictionary")}

    def weighted(self, dictionary: str, sigma: str) -> dict[str, Any]:
        """What tuning and evaluation of Carrera et al.'s schemes share.

        `dictionary` is a learned one, or else wavelets: as configured, or wavelet.VARIATION.
        """
        changes = self.settings.sensitivity.weighting.get(dictionary.partition(".")[2]) or {}
        weighting = Weighting(**merged(self.settings.weighting.model_dump(), changes))
        wavelet = None if dictionary in LEARNED else weighting.wavelet.model_dump()
        return {
            "dictionary": "wavelet" if wavelet else dictionary,
            "wavelet": wavelet,
            "sigma": float(sigma),
            "solver": weighting.solver.model_dump(),
            "early_passes": weighting.early_passes,
        }

    def weighting_scores(self) -> list[str]:
        weighting = self.settings.weighting
        return [
            f"{self.folder}/weighting/{series}/{sigma}/{batch}.csv"
            for series, count in weighting.realizations.items()
            for sigma in names(weighting.sigma)
            for batch in batches(count, weighting.batch[series])
        ]
