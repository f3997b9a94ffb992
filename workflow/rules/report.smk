# Verdicts, the report, and the check against the committed reference.

CHECKED = ["claims", "table1", "table1_extended", "weighting", "training"]
FIGURES = ["ace_fig1", "ace_fig2", "ace_objective", "weighting_fig1", "weighting_fig2", "weighting_fig3"]
REFERENCE = str(ROOT / "results/reference" / settings.study)


rule claims:
    input:
        table1=rules.table1.output.rows,
        extended=rules.extended_table.output.rows,
        weighting=rules.weighting_table.output.rows,
        gabor=rules.gabor_scores.output.rows,
        solvers=rules.compare_solvers.output.rows,
        dictionaries=plan.dictionary_files(plan.dictionaries),
    output:
        table=report(plan.tables("claims"), category="Tables"),
    params:
        step=code("study.reports.claims:judge"),
        rule=settings.claims.model_dump(),
        data=note("train", "validation", "test", "weighting"),
    log:
        f"{LOGS}/claims.log",
    script:
        STEP


rule report_page:
    input:
        tables=[plan.tables(n)[0] for n in [*CHECKED, "weighting_tuning", "extended_tuning"]],
        figures=[plan.figures(name)[0] for name in FIGURES],
        images=expand(rules.fetch.output.images, role=["train", "test", "weighting", "validation"]),
    output:
        page=f"{OUT}/report.html",
    params:
        step=code("study.reports.page:write_report"),
        config=settings.model_dump(exclude={"data_mirror", "check", "unrolled", "sensitivity", "benchmark"}),
        logs=LOGS,
    log:
        f"{LOGS}/report_page.log",
    script:
        STEP


rule check:
    """Fail if the tables differ from results/reference by more than the tolerances."""
    input:
        tables=[plan.tables(name)[0] for name in CHECKED],
        after=rules.report_page.output.page,
    params:
        step=code("study.reports.check:check"),
        reference=REFERENCE,
        tolerance=settings.check.model_dump(),
    log:
        f"{LOGS}/check.log",
    script:
        STEP


rule update_reference:
    """Replace results/reference with this run. Fig. 1 stays out, as it shows a test image."""
    input:
        files=[
            *(plan.tables(name)[0] for name in CHECKED),
            *(plan.figures(name)[0] for name in ["ace_fig2", "weighting_fig3"]),
        ],
    params:
        step=code("study.reports.check:copy_files"),
        folder=REFERENCE,
    log:
        f"{LOGS}/update_reference.log",
    script:
        STEP
