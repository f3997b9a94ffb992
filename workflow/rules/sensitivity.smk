# How far Table I holds: the target `sensitivity`.

SENSITIVITY = ["early_stopping", "variations", "weighting_variations"]
VARIED = min(settings.sensitivity.realizations, settings.table1.realizations)


rule trace_iterations:
    input:
        images=f"{OUT}/data/test.npz",
        validation=f"{OUT}/data/validation.npz",
        model=lambda w: plan.model_files(w.method),
    output:
        rows=f"{OUT}/sensitivity/traces/{{snr}}/{{method}}.csv",
    params:
        step=code("study.experiments.early_stopping:trace"),
        noise=lambda w: {"snr_db": float(w.snr)},
        method=lambda w: plan.method(w.method, w.snr),
        iterations=settings.sensitivity.iterations,
        search=settings.search.model_dump(),
    log:
        f"{LOGS}/trace_iterations/{{method}}-{{snr}}db.log",
    script:
        STEP


rule early_stopping:
    input:
        traces=expand(rules.trace_iterations.output.rows, snr=SNRS, method=jobs.LEARNED),
        baseline=rules.table1.output.rows,
    output:
        table=plan.tables("early_stopping"),
        figure=plan.figures("early_stopping"),
    params:
        step=code("study.tables.sensitivity:early_stopping"),
        data=note("train", "validation", "test"),
    log:
        f"{LOGS}/early_stopping.log",
    script:
        STEP


rule evaluate_variation:
    input:
        images=f"{OUT}/data/test.npz",
        model=lambda w: plan.model_files(w.method, w.variation),
    output:
        rows=f"{OUT}/sensitivity/variations/{{variation}}/{{snr}}/{{method}}.csv",
    params:
        step=code("study.experiments.trials:evaluate"),
        noise=lambda w: {"snr_db": float(w.snr)},
        method=lambda w: plan.method(w.method, w.snr, w.variation),
        realizations=list(range(VARIED)),
    log:
        f"{LOGS}/evaluate_variation/{{variation}}-{{method}}-{{snr}}db.log",
    script:
        STEP


rule variations_table:
    input:
        baseline=rules.table1.output.rows,
        scores=expand(
            rules.evaluate_variation.output.rows,
            variation=plan.sensitivity_variations,
            snr=SNRS,
            method=jobs.LEARNED,
        ),
    output:
        table=plan.tables("variations"),
    params:
        step=code("study.tables.sensitivity:variations"),
        realizations=VARIED,
        data=note("train", "test"),
    log:
        f"{LOGS}/variations_table.log",
    script:
        STEP


rule weighting_variations_table:
    input:
        scores=expand(
            rules.evaluate_weighting.output.rows,
            role="weighting",
            series=["wavelet", *(f"wavelet.{n}" for n, v in settings.sensitivity.weighting.items() if v)],
            sigma=jobs.names(settings.sensitivity.weighting_sigma),
            batch=jobs.batches(VARIED, VARIED),
        ),
    output:
        table=plan.tables("weighting_variations"),
    params:
        step=code("study.tables.sensitivity:weighting_variations"),
        data=note("validation", "weighting"),
    log:
        f"{LOGS}/weighting_variations_table.log",
    script:
        STEP


rule sensitivity:
    input:
        tables=[plan.tables(name)[0] for name in SENSITIVITY],
        figures=plan.figures("early_stopping")[:1],
        images=expand(rules.fetch.output.images, role=["train", "test", "weighting", "validation"]),
    output:
        page=f"{OUT}/sensitivity.html",
    params:
        step=code("study.reports.page:write_report"),
        config=settings.model_dump(include={"study", "data", "training", "table1", "sensitivity"}),
        logs=LOGS,
    log:
        f"{LOGS}/sensitivity.log",
    script:
        STEP


use rule update_reference as update_sensitivity_reference with:
    input:
        files=[*(plan.tables(name)[0] for name in SENSITIVITY), plan.figures("early_stopping")[0]],
    log:
        f"{LOGS}/update_sensitivity_reference.log",
