"""The settings of each job: only those that it depends on, so that only their changes rerun it."""

from dataclasses import fields
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from cdlace.denoisers.registry import METHODS, Setting
from cdlace.problem import paper
from cdlace.study.jobs.digest import PACKAGE, reference
from cdlace.study.plan.schema import Section, Settings, Training, Variation, Weighting
from cdlace.study.plan.settings import merged

TABLE1_METHODS = ["noisy", "wiener", "tv", "cdl", "cdl-ace"]
LEARNED = ["cdl", "cdl-ace"]
TUNED_VARIANTS = [n for n, m in METHODS.items() if m.tuned and m.tuned[0].table == "extended"]
EXTENDED_METHODS = ["cdl-ace-periodic", *TUNED_VARIANTS, "unrolled"]
PREPROCESSING = {"cdl": "contrast", "cdl-ace": "none", "cdl-raw": "zero-mean"}
BUILT_IN_METHODS = [name for name, method in METHODS.items() if not method.needs]
ABLATIONS: dict[str, dict[str, bool]] = {
    "shipped": {},
    "fixed-thresholds": {"weighted": False},
    "no-lowpass": {"lowpass": False},
    "momentum": {"momentum": True},
}
SHIPPED = PACKAGE / "shipped"
_AS_PUBLISHED = {"wiener": {"as_published": True}}
_LOADERS = ("denoisers.unrolled.network:UnrolledDenoiser", "dictionary:Dictionary")


def _as(kind: Any, section: Section) -> Any:
    """The dataclass `kind`, filled from a section of the configuration."""
    return kind(**section.model_dump(include={field.name for field in fields(kind)}))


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
        "unrolled-blind": ("study.experiments.as_users:denoise_blind", {}),
    }.get(name, ("api.denoise:denoise", {"method": name}))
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
        trained = METHODS[method].trained if method in METHODS else None
        if trained not in LEARNED:
            return [str(SHIPPED / "unrolled.npz")] * (trained == "unrolled")
        changes = self.variations.get(variation, Variation())
        kind = LEARNED[LEARNED.index(trained) - changes.swap_filters]
        name = f"{kind}-{self._training(variation).table_filters}"
        if variation and (
            changes.train or self.training(f"{name}.{variation}") != self.training(name)
        ):
            name += f".{variation}"
        return self.dictionary_files([name])

    def method(self, name: str, snr: str = "0", variation: str = "") -> dict[str, Any]:
        """A denoiser as `trials.build_denoiser` takes it."""
        if name == "noisy":
            keep = reference("study.experiments.trials:keep_noise")
            return {"name": name, "function": keep, "options": {}}
        entry, extended = METHODS[name], self.settings.extended
        training = _as(paper.Training, self._training(variation))
        denoising = _as(paper.Denoising, self.settings.table1)
        options = entry.options(Setting(float(snr), training, denoising, extended.firm_concavity))
        options |= _AS_PUBLISHED.get(name, {})
        if "beta" in options:
            options["beta"] *= self.variations.get(variation, Variation()).beta_factor
        method = {"name": name, "function": reference(entry.function), "options": options}
        if entry.tuned:
            start = extended.starts[name.removeprefix("cdl-ace-")]  # type: ignore[index]
            method["tune"] = {"option": entry.tuned[0].option, "start": start}
        if entry.trained:
            method["load"] = reference(_LOADERS[entry.trained in LEARNED])
        return method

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
