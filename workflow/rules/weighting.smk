# Carrera et al.: weighted coding. config.yaml explains the series.

SIGMAS = jobs.names(settings.weighting.sigma)


rule tune_weighting:
    input:
        images=f"{OUT}/data/validation.npz",
        model=lambda w: plan.model_files(w.series),
    output:
        grid=f"{OUT}/tuning/weighting/{{series}}/{{sigma}}.csv",
    params:
        step=code("study.experiments.weighting:tune"),
        problem=lambda w: plan.weighted(w.series, w.sigma),
        settings=lambda w: plan.weighting_search(w.series),
    log:
        f"{LOGS}/tune_weighting/{{series}}-{{sigma}}.log",
    priority: 1
    script:
        STEP


rule evaluate_weighting:
    input:
        images=f"{OUT}/data/{{role}}.npz",
        model=lambda w: plan.model_files(w.series),
        grid=rules.tune_weighting.output.grid,
    output:
        rows=f"{OUT}/weighting/{{role}}/{{series}}/{{sigma}}/{{batch}}.csv",
    params:
        step=code("study.experiments.weighting:evaluate"),
        problem=lambda w: plan.weighted(w.series, w.sigma),
        realizations=lambda w: jobs.in_batch(w.batch),
    log:
        f"{LOGS}/evaluate_weighting/{{role}}-{{series}}-{{sigma}}-{{batch}}.log",
    script:
        STEP


rule trace_weighting:
    input:
        images=f"{OUT}/data/weighting.npz",
        grid=f"{OUT}/tuning/weighting/wavelet/{{sigma}}.csv",
    output:
        rows=f"{OUT}/rows/weighting_iterations/{{sigma}}.csv",
    params:
        step=code("study.experiments.weighting:trace"),
        problem=lambda w: plan.weighted("wavelet", w.sigma),
        iterations=settings.weighting.trace_iterations,
    log:
        f"{LOGS}/trace_weighting/{{sigma}}.log",
    script:
        STEP


rule waveshrink:
    input:
        images=f"{OUT}/data/{{role}}.npz",
    output:
        rows=f"{OUT}/rows/waveshrink/{{role}}.csv",
    params:
        step=code("study.experiments.weighting:compare_in_a_basis"),
        sigmas=settings.weighting.sigma,
        realizations=lambda w: 1 if w.role == "panel" else settings.weighting.realizations["wavelet"],
    log:
        f"{LOGS}/waveshrink/{{role}}.log",
    script:
        STEP


rule panel_weighting_table:
    input:
        scores=expand(
            rules.evaluate_weighting.output.rows, role="panel", series="wavelet", sigma=SIGMAS, batch="0-0"
        ),
    output:
        table=report(plan.tables("panel_weighting"), category="Tables"),
        rows=f"{OUT}/rows/panel_weighting.csv",
    params:
        step=code("study.tables.papers:panel_weighting"),
        data=note("validation", "panel"),
    log:
        f"{LOGS}/panel_weighting_table.log",
    script:
        STEP


rule weighting_table:
    input:
        scores=plan.weighting_scores(),
    output:
        table=report(plan.tables("weighting"), category="Tables"),
        rows=f"{OUT}/rows/weighting.csv",
    params:
        step=code("study.tables.papers:weighting"),
        realizations=settings.weighting.realizations,
        data=note("train", "validation", "weighting"),
    log:
        f"{LOGS}/weighting_table.log",
    script:
        STEP


use rule extended_tuning_table as weighting_tuning_table with:
    input:
        searches=expand(rules.tune_weighting.output.grid, series=settings.weighting.starts, sigma=SIGMAS),
    output:
        table=plan.tables("weighting_tuning"),
    log:
        f"{LOGS}/weighting_tuning_table.log",
