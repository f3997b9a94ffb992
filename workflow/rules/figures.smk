# The figures of both papers.


rule ace_fig1:
    input:
        images=f"{OUT}/data/test.npz",
        estimates=expand(
            rules.denoise.output.estimates,
            snr=max(SNRS, key=float),
            method=jobs.TABLE1_METHODS,
            batch=BATCHES[0],
        ),
    output:
        figure=report(plan.figures("ace_fig1"), category="Figures"),
    params:
        step=code("study.figures.ace:denoised_images"),
        data=note("train", "test"),
    log:
        f"{LOGS}/ace_fig1.log",
    script:
        STEP


rule ace_fig2:
    input:
        dictionaries=plan.dictionary_files(plan.figure_dictionaries),
    output:
        figure=report(plan.figures("ace_fig2"), category="Figures"),
    params:
        step=code("study.figures.ace:learned_filters"),
        data=note("train"),
    log:
        f"{LOGS}/ace_fig2.log",
    script:
        STEP


rule ace_objective:
    input:
        dictionaries=plan.dictionary_files(plan.dictionaries),
        solvers=rules.compare_solvers.output.rows,
    output:
        figure=report(plan.figures("ace_objective"), category="Figures"),
    params:
        step=code("study.figures.ace:objectives"),
        data=note("train"),
    log:
        f"{LOGS}/ace_objective.log",
    script:
        STEP


rule weighting_fig1:
    output:
        figure=report(plan.figures("weighting_fig1"), category="Figures"),
    params:
        step=code("study.figures.theory:mse_surface"),
    log:
        f"{LOGS}/weighting_fig1.log",
    script:
        STEP


rule weighting_fig2:
    output:
        figure=report(plan.figures("weighting_fig2"), category="Figures"),
    params:
        step=code("study.figures.theory:thresholding"),
    log:
        f"{LOGS}/weighting_fig2.log",
    script:
        STEP


rule weighting_fig3:
    input:
        rows=rules.weighting_table.output.rows,
        panel=rules.panel_weighting_table.output.rows,
    output:
        figure=report(plan.figures("weighting_fig3"), category="Figures"),
    params:
        step=code("study.figures.weighting:psnr_against_noise"),
        data=note("train", "validation", "weighting", "panel"),
    log:
        f"{LOGS}/weighting_fig3.log",
    script:
        STEP


rule weighting_iterations:
    input:
        traces=expand(rules.trace_weighting.output.rows, sigma=jobs.names(settings.weighting.trace_sigma)),
    output:
        figure=report(plan.figures("weighting_iterations"), category="Figures"),
    params:
        step=code("study.figures.weighting:gain_against_iteration"),
        data=note("validation", "weighting"),
    log:
        f"{LOGS}/weighting_iterations.log",
    script:
        STEP
