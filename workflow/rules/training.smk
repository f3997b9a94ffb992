# Chun and Fessler: learning the filters.


rule train:
    input:
        prepared=lambda w: plan.prepared(w.name),
    output:
        dictionary=f"{OUT}/dictionaries/{{name}}.npz",
    params:
        step=code("study.experiments.training:train"),
        settings=lambda w: plan.training(w.name),
    log:
        f"{LOGS}/train/{{name}}.log",
    threads: jobs.TRAINING_THREADS
    priority: 2
    script:
        STEP


rule compare_solvers:
    input:
        prepared=plan.prepared("cdl-ace-1"),
    output:
        rows=f"{OUT}/rows/solvers.csv",
    params:
        step=code("study.experiments.training:compare_solvers"),
        settings=plan.problem("cdl-ace-1") | settings.solvers.model_dump(exclude={"panel_side"}),
    log:
        f"{LOGS}/compare_solvers.log",
    script:
        STEP


rule gabor_scores:
    input:
        dictionaries=plan.dictionary_files(plan.figure_dictionaries),
    output:
        rows=f"{OUT}/rows/gabor.csv",
    params:
        step=code("study.experiments.gabor:score_filters"),
        names=plan.figure_dictionaries,
    log:
        f"{LOGS}/gabor_scores.log",
    script:
        STEP


rule training_table:
    input:
        dictionaries=plan.dictionary_files(plan.dictionaries),
        gabor=rules.gabor_scores.output.rows,
    output:
        table=report(plan.tables("training"), category="Tables"),
    params:
        step=code("study.tables.papers:trainings"),
        data=note("train"),
    log:
        f"{LOGS}/training_table.log",
    script:
        STEP


rule train_on_panel:
    input:
        images=f"{OUT}/data/panel.npz",
    output:
        rows=f"{OUT}/rows/panel_trainings.csv",
    params:
        step=code("study.experiments.panel:train_on_each"),
        ace=plan.problem("cdl-ace-1"),
        raw=plan.problem("cdl-raw-1"),
        side=settings.solvers.panel_side,
        settings=settings.solvers.model_dump(include={"n_filters", "max_iter"}),
    log:
        f"{LOGS}/train_on_panel.log",
    script:
        STEP
