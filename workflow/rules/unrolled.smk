# The unrolled denoiser, and the files that ship in the package.

UNROLLED = "results/unrolled"
UNROLLED_SETS = {name: sources for name, sources in settings.unrolled.sets.items() if sources}
UNROLLED_SOURCES = UNROLLED_SETS | {"all": settings.unrolled.images}
UNROLLED_TABLES = ["unrolled", "ablation", "default_method"]
SHIPPED_FILES = [str(path) for path in sorted(jobs.SHIPPED.glob("[!_.]*"))]


rule fetch_unrolled:
    output:
        images=f"{UNROLLED}/data/{{name}}.npz",
    params:
        step=code("study.datasets.gather:gather"),
        sources=lambda w: UNROLLED_SOURCES[w.name],
        colour=lambda w: w.name == "colour",
        crop=None,
        after=lambda w: own_files_stamp(UNROLLED_SOURCES[w.name]),
    log:
        f"{UNROLLED}/logs/fetch/{{name}}.log",
    script:
        STEP


rule split_unrolled:
    input:
        images=f"{UNROLLED}/data/all.npz",
    output:
        training=f"{UNROLLED}/split/training.npz",
        validation=f"{UNROLLED}/split/validation.npz",
    params:
        step=code("study.experiments.unrolled:split"),
        every=settings.unrolled.validation_every,
    log:
        f"{UNROLLED}/logs/split.log",
    script:
        STEP


rule train_unrolled:
    input:
        training=rules.split_unrolled.output.training,
    output:
        weights=f"{UNROLLED}/unrolled.npz",
    params:
        step=code("study.experiments.unrolled:train"),
        recipe=settings.unrolled.recipe.model_dump(),
        device=settings.unrolled.device,
    log:
        f"{UNROLLED}/logs/train.log",
    resources:
        mem_mb=2000,
        runtime=240,
    script:
        STEP


rule ablate_unrolled:
    input:
        **rules.split_unrolled.output,
    output:
        rows=f"{UNROLLED}/ablation/{{name}}.csv",
    params:
        step=code("study.experiments.unrolled:ablate"),
        recipe=settings.unrolled.ablation.model_dump(),
        name=lambda w: w.name,
        variant=lambda w: jobs.ABLATIONS[w.name],
        sigmas=settings.unrolled.sigma,
    log:
        f"{UNROLLED}/logs/ablate/{{name}}.log",
    resources:
        mem_mb=2000,
    script:
        STEP


rule ablation_table:
    input:
        scores=expand(rules.ablate_unrolled.output.rows, name=jobs.ABLATIONS),
    output:
        table=plan.tables("ablation", UNROLLED),
    params:
        step=code("study.tables.unrolled:ablation"),
        data=lambda _: f"Held out of {', '.join(settings.unrolled.images)}.",
    log:
        f"{UNROLLED}/logs/ablation_table.log",
    script:
        STEP


rule score_unrolled:
    """Scores what users get: cdlace.denoise with the shipped files."""
    input:
        images=f"{UNROLLED}/data/{{name}}.npz",
        after=lambda w: [] if w.method == "bm3d" else plan.model_files("unrolled"),
    output:
        rows=f"{UNROLLED}/scores/{{name}}/{{sigma}}/{{method}}.csv",
    params:
        step=code("study.experiments.trials:evaluate"),
        noise=lambda w: {"sigma": float(w.sigma)},
        method=lambda w: jobs.users_method(w.method),
        settings={"realizations": [0], "model": [], "clip": True},
    log:
        f"{UNROLLED}/logs/score/{{name}}-{{method}}-{{sigma}}.log",
    resources:
        mem_mb=1500,
    script:
        STEP


rule unrolled_table:
    input:
        scores=expand(
            rules.score_unrolled.output.rows,
            name=UNROLLED_SETS,
            sigma=jobs.names(settings.unrolled.sigma),
            method=[*jobs.installed("bm3d"), "unrolled", "unrolled-blind"],
        ),
    output:
        table=plan.tables("unrolled", UNROLLED),
    params:
        step=code("study.tables.unrolled:test_sets"),
        data=lambda _: f"Sets: {', '.join(sum(UNROLLED_SETS.values(), []))}.",
    log:
        f"{UNROLLED}/logs/unrolled_table.log",
    script:
        STEP


rule validate_method:
    input:
        images=f"{OUT}/data/validation.npz",
        after=SHIPPED_FILES,
    output:
        rows=f"{UNROLLED}/methods/{{sigma}}/{{method}}.csv",
    params:
        step=code("study.experiments.trials:evaluate"),
        noise=lambda w: {"sigma": float(w.sigma)},
        method=lambda w: jobs.users_method(w.method),
        settings={"realizations": [0], "model": [], "clip": True, "purpose": "validation"},
    log:
        f"{UNROLLED}/logs/validate/{{method}}-{{sigma}}.log",
    script:
        STEP


rule default_method_table:
    input:
        scores=expand(
            rules.validate_method.output.rows,
            sigma=jobs.names(settings.unrolled.validation_sigma),
            method=jobs.BUILT_IN_METHODS,
        ),
    output:
        table=plan.tables("default_method", UNROLLED),
    params:
        step=code("study.tables.unrolled:default_method"),
        data=note("validation"),
    log:
        f"{UNROLLED}/logs/default_method_table.log",
    script:
        STEP


rule unrolled:
    input:
        [plan.tables(name, UNROLLED) for name in UNROLLED_TABLES],


rule update_unrolled_reference:
    input:
        files=[plan.tables(name, UNROLLED)[0] for name in UNROLLED_TABLES],
    params:
        step=code("study.reports.check:copy_files"),
        folder=str(ROOT / "results/reference/unrolled"),
    log:
        f"{UNROLLED}/logs/update_reference.log",
    script:
        STEP


rule ship:
    """Put this study's Table I filters and tuned parameters into the package."""
    input:
        files=[
            *plan.dictionary_files(plan.table_dictionaries),
            *(plan.tables(name)[0] for name in ["weighting_tuning", "extended_tuning"]),
        ],
    params:
        step=code("study.reports.check:copy_files"),
        folder=str(jobs.SHIPPED),
    log:
        f"{LOGS}/ship.log",
    script:
        STEP


rule ship_unrolled:
    input:
        files=[rules.train_unrolled.output.weights],
    params:
        step=code("study.reports.check:copy_files"),
        folder=str(jobs.SHIPPED),
    log:
        f"{UNROLLED}/logs/ship.log",
    script:
        STEP
