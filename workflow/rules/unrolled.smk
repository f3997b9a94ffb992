# The unrolled denoiser, and the files that ship in the package.

UNROLLED = "results/unrolled"
NETWORKS = plan.networks
SETS = {name: sources for name, sources in settings.unrolled.sets.items() if sources}
PAIRS = {name: sources for name, sources in settings.unrolled.pairs.items() if sources}
SOURCES = SETS | PAIRS | settings.unrolled.model_dump(include={"images", "validation"})
SOURCES |= {"panel": ["bundled:panel"], "tuning": settings.data.validation}
SHIPPED_FILES = [str(path) for path in sorted(jobs.SHIPPED.glob("[!_.]*"))]
TRAINING_DATA = {"training": f"{UNROLLED}/data/images.npz", "validation": f"{UNROLLED}/data/validation.npz"}


def sources_note(names):
    return f"Images: {', '.join(s for name in names for s in SOURCES.get(name, ())) or 'synthetic'}."


# Each table's function, rows and images.
UNROLLED_TABLES = {
    "unrolled": (
        "white_noise",
        [
            f"{UNROLLED}/scores/{name}/{sigma:g}/{method}.csv"
            for name in SETS
            for sigma in settings.unrolled.sigma
            for method in ["unrolled", "unrolled-blind", *jobs.installed("bm3d") * (sigma in settings.unrolled.bm3d.get(name, ()))]
        ],
        SETS,
    ),
    "real_noise": (
        "real_noise",
        [f"{UNROLLED}/pairs/{name}/{method}.csv" for name in PAIRS for method in jobs.pair_methods(settings.unrolled.baselines.get(name, []))],
        PAIRS,
    ),
    "harm": ("harm", [f"{UNROLLED}/harm/{name}.csv" for name in [*SETS, "panel"]], [*SETS, "panel"]),
    "impulses": ("impulses", [f"{UNROLLED}/impulses.csv"], ["panel"]),
    "photometry": ("photometry", [f"{UNROLLED}/photometry.csv"], []),
    "ablation": ("ablation", [f"{UNROLLED}/ablation/{name}.csv" for name in jobs.ABLATIONS], ["validation", "polyu"]),
    "default_method": (
        "default_method",
        expand(f"{UNROLLED}/methods/{{sigma}}/{{method}}.csv", sigma=jobs.names(settings.unrolled.validation_sigma), method=jobs.BUILT_IN_METHODS),
        ["tuning"],
    ),
}


use rule fetch as fetch_unrolled with:
    output:
        images=f"{UNROLLED}/data/{{name}}.npz",
    params:
        step=code("study.datasets.gather:gather"),
        settings=lambda w: {"sources": SOURCES[w.name], "crop": None, "colour": w.name not in ("panel", "tuning")},
        after=lambda w: own_files_stamp(SOURCES[w.name]),
    log:
        f"{UNROLLED}/logs/fetch/{{name}}.log",


rule train_unrolled:
    input:
        **TRAINING_DATA,
    output:
        weights=f"{UNROLLED}/unrolled-{{name}}.npz",
    params:
        step=code("study.experiments.unrolled:train"),
        name=lambda w: w.name,
        stages=lambda w: [stage.model_dump() for stage in settings.unrolled.recipes[w.name]],
        device=settings.unrolled.device,
    log:
        f"{UNROLLED}/logs/train-{{name}}.log",
    resources:
        mem_mb=2000,
        runtime=240,
    script:
        STEP


rule ablate_unrolled:
    input:
        **TRAINING_DATA,
        pairs=f"{UNROLLED}/data/polyu.npz",
    output:
        rows=f"{UNROLLED}/ablation/{{name}}.csv",
    params:
        step=code("study.experiments.unrolled:ablate"),
        recipe=settings.unrolled.ablation.model_dump(),
        name=lambda w: w.name,
        variant=lambda w: jobs.ABLATIONS[w.name],
    log:
        f"{UNROLLED}/logs/ablate/{{name}}.log",
    resources:
        mem_mb=2000,
    script:
        STEP


rule score_white:
    """Scores what users get: cdlace.denoise with the shipped files."""
    input:
        images=rules.fetch_unrolled.output.images,
        after=lambda w: NETWORKS * w.method.startswith("unrolled"),
    output:
        rows=f"{UNROLLED}/scores/{{name}}/{{sigma}}/{{method}}.csv",
    params:
        step=code("study.experiments.trials:evaluate"),
        noise=lambda w: {"sigma": float(w.sigma)},
        method=lambda w: jobs.users_method(w.method),
        settings={"realizations": [0], "model": [], "clip": True},
        purpose=lambda _, input: "validation" if input.images.endswith("/tuning.npz") else "test",
    log:
        f"{UNROLLED}/logs/score/{{name}}-{{method}}-{{sigma}}.log",
    script:
        STEP


use rule score_white as validate_method with:
    input:
        images=f"{UNROLLED}/data/tuning.npz",
        after=SHIPPED_FILES,
    output:
        rows=f"{UNROLLED}/methods/{{sigma}}/{{method}}.csv",
    log:
        f"{UNROLLED}/logs/validate/{{method}}-{{sigma}}.log",


rule score_pairs:
    input:
        pairs=rules.fetch_unrolled.output.images,
        after=lambda w: NETWORKS * w.method.startswith("unrolled"),
    output:
        rows=f"{UNROLLED}/pairs/{{name}}/{{method}}.csv",
    params:
        step=code("study.experiments.trials:evaluate_pairs"),
        method=lambda w: jobs.pair_method(w.method),
    log:
        f"{UNROLLED}/logs/pairs/{{name}}-{{method}}.log",
    script:
        STEP


rule score_harm:
    input:
        images=rules.fetch_unrolled.output.images,
        after=NETWORKS,
    output:
        rows=f"{UNROLLED}/harm/{{name}}.csv",
    params:
        step=code("study.experiments.as_users:harm"),
    log:
        f"{UNROLLED}/logs/harm/{{name}}.log",
    script:
        STEP


use rule score_harm as score_impulses with:
    input:
        images=f"{UNROLLED}/data/panel.npz",
        after=NETWORKS,
    output:
        rows=f"{UNROLLED}/impulses.csv",
    params:
        step=code("study.experiments.as_users:impulses"),
    log:
        f"{UNROLLED}/logs/impulses.log",


use rule score_harm as score_photometry with:
    input:
        after=NETWORKS,
    output:
        rows=f"{UNROLLED}/photometry.csv",
    params:
        step=code("study.experiments.as_users:photometry"),
    log:
        f"{UNROLLED}/logs/photometry.log",


use rule score_harm as example_figure with:
    input:
        after=NETWORKS,
    output:
        figure=plan.figures("example", UNROLLED),
    params:
        step=code("study.figures.denoised:example"),
    log:
        f"{UNROLLED}/logs/example.log",


use rule score_harm as real_figure with:
    input:
        sets=expand(rules.fetch_unrolled.output.images, name=PAIRS),
        after=NETWORKS,
    output:
        figure=plan.figures("before_and_after", UNROLLED),
    params:
        step=code("study.figures.denoised:real_pictures"),
    log:
        f"{UNROLLED}/logs/before_and_after.log",


rule unrolled_table:
    input:
        scores=lambda w: UNROLLED_TABLES[w.name][1],
    output:
        table=plan.tables("{name}", UNROLLED),
    params:
        step=lambda w: code(f"study.tables.unrolled:{UNROLLED_TABLES[w.name][0]}"),
        data=lambda w: sources_note(UNROLLED_TABLES[w.name][2]),
    log:
        f"{UNROLLED}/logs/tables/{{name}}.log",
    script:
        STEP


KEPT = [*(plan.tables(name, UNROLLED)[0] for name in UNROLLED_TABLES), rules.example_figure.output[0]]


rule unrolled:
    input:
        KEPT,
        rules.real_figure.output,


use rule update_reference as update_unrolled_reference with:
    input:
        files=KEPT,
    params:
        **copied_to(ROOT / "results/reference/unrolled"),
    log:
        f"{UNROLLED}/logs/update_reference.log",


# Puts this study's Table I filters and tuned parameters into the package.
use rule update_reference as ship with:
    input:
        files=[
            *plan.dictionary_files(plan.table_dictionaries),
            *(plan.tables(name)[0] for name in ["weighting_tuning", "extended_tuning"]),
        ],
    params:
        **copied_to(jobs.SHIPPED),
    log:
        f"{LOGS}/ship.log",


use rule update_reference as ship_unrolled with:
    input:
        files=expand(rules.train_unrolled.output.weights, name=settings.unrolled.recipes),
    params:
        **copied_to(jobs.SHIPPED),
    log:
        f"{UNROLLED}/logs/ship.log",
