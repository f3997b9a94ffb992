# Carrera et al.: weighted coding. A series is a dictionary, or oracle-k1 for (8) as printed.


rule tune_weighting:
    input:
        images=f"{OUT}/data/validation.npz",
        model=lambda w: plan.model_files(w.series),
    output:
        grid=f"{OUT}/tuning/weighting/{{series}}/{{sigma}}.csv",
    params:
        step=code("study.experiments.weighting:tune"),
        settings=lambda w: plan.weighted(w.series, w.sigma),
        starts=lambda w: settings.weighting.starts[w.series.partition(".")[0]],
        search=settings.search.model_dump(),
    log:
        f"{LOGS}/tune_weighting/{{series}}-{{sigma}}.log",
    priority: 1
    script:
        STEP


rule evaluate_weighting:
    input:
        images=f"{OUT}/data/weighting.npz",
        model=lambda w: plan.model_files(w.series),
        grid=lambda w: rules.tune_weighting.output.grid.format(
            series=w.series.replace("oracle-k1", "wavelet"), sigma=w.sigma
        ),
    output:
        rows=f"{OUT}/weighting/{{series}}/{{sigma}}/{{batch}}.csv",
    params:
        step=code("study.experiments.weighting:evaluate"),
        settings=lambda w: plan.weighted(w.series, w.sigma),
        realizations=lambda w: jobs.in_batch(w.batch),
        as_printed=lambda w: w.series == "oracle-k1",
    log:
        f"{LOGS}/evaluate_weighting/{{series}}-{{sigma}}-{{batch}}.log",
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


rule weighting_tuning_table:
    input:
        searches=expand(
            rules.tune_weighting.output.grid,
            series=settings.weighting.starts,
            sigma=jobs.names(settings.weighting.sigma),
        ),
    output:
        table=plan.tables("weighting_tuning"),
    params:
        step=code("study.tables.papers:grids"),
        name="weighting_tuning",
        data=note("train", "validation"),
    log:
        f"{LOGS}/weighting_tuning_table.log",
    script:
        STEP
