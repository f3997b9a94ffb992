# Verdicts, the report, and the check against the committed reference.

CHECKED = "claims evidence table1 panel table1_extended weighting panel_weighting training".split()
KEPT_FIGURES = ["ace_fig2", "weighting_fig3", "weighting_iterations"]
FIGURES = ["ace_fig1", "ace_objective", "weighting_fig1", "weighting_fig2", *KEPT_FIGURES]
REFERENCE = str(ROOT / "results/reference" / settings.study)


def copied_to(folder):
    return {"step": code("study.reports.check:copy_files"), "folder": str(folder)}


rule claims:
    input:
        denoising=[rules.table1.output.rows, *PERIODIC_SCORES],
        weighting=rules.weighting_table.output.rows,
        waveshrink=f"{OUT}/rows/waveshrink/weighting.csv",
        gabor=rules.gabor_scores.output.rows,
        solvers=rules.compare_solvers.output.rows,
        panel_denoising=rules.panel_table.output.rows,
        panel_weighting=rules.panel_weighting_table.output.rows,
        panel_waveshrink=f"{OUT}/rows/waveshrink/panel.csv",
        panel_trainings=rules.train_on_panel.output.rows,
    output:
        table=report(plan.tables("claims"), category="Tables"),
        evidence=report(plan.tables("evidence"), category="Tables"),
    params:
        step=code("study.reports.verdicts:judge"),
        realizations=settings.table1.realizations,
        rule=settings.claims.model_dump(),
        data=note("train", "validation", "test", "weighting", "panel"),
    log:
        f"{LOGS}/claims.log",
    script:
        STEP


rule report_page:
    input:
        tables=[plan.tables(n)[0] for n in [*CHECKED, "weighting_tuning", "extended_tuning"]],
        figures=[plan.figures(name)[0] for name in FIGURES],
        images=expand(rules.fetch.output.images, role=["train", "test", "weighting", "validation", "panel"]),
    output:
        page=f"{OUT}/report.html",
    params:
        step=code("study.reports.page:write_report"),
        config=settings.model_dump(exclude={"data_mirror", "check", "unrolled", "sensitivity", "inverse", "benchmark"}),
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


# Replaces results/reference with this run. Fig. 1 stays out, as it shows a test image.
rule update_reference:
    """Copy results into the source tree."""
    input:
        files=[
            *(plan.tables(name)[0] for name in CHECKED),
            *(plan.figures(name)[0] for name in KEPT_FIGURES),
        ],
    params:
        **copied_to(REFERENCE),
    log:
        f"{LOGS}/update_reference.log",
    script:
        STEP
