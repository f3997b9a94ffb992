# The target `benchmark`. Timed jobs claim every core, so that nothing runs beside them.
# A shared machine's speed drifts, so priorities make each job follow its peer's at once.

BENCH = "results/benchmark"
BENCHMARK = settings.benchmark
BENCH_CASES = [f"learning/{name}" for name in BENCHMARK.learning]
BENCH_CASES += [f"coding/{name}" for name in BENCHMARK.coding]
HEADLINE = next(iter(BENCHMARK.learning))
PROFILED = [case.split("/") for case in BENCHMARK.one_thread]
TRAININGS = [(name, "fast", BENCHMARK.learning[name].stops[-1]) for kind, name in PROFILED if kind == "learning"]
TRAININGS += [(HEADLINE, "fbpgm", settings.training.max_iter)]


wildcard_constraints:
    number=r"\d+",


use rule fetch as fetch_benchmark with:
    output:
        images=f"{BENCH}/data/{{name}}.npz",
    params:
        step=code("study.datasets.gather:gather"),
        settings=lambda w: {"sources": [f"public:{w.name}"], "crop": None, "colour": False},
        after=None,
    log:
        f"{BENCH}/logs/fetch/{{name}}.log",


rule coding_problem:
    input:
        images=f"{BENCH}/data/bsd68.npz",
        training=f"{BENCH}/data/city.npz",
    output:
        problem=f"{BENCH}/coding/{{name}}/problem.npz",
        pilot=f"{BENCH}/coding/{{name}}/pilot.npz",
    params:
        step=code("study.benchmark.problems:make_coding"),
        case=lambda w: BENCHMARK.coding[w.name].model_dump(),
    log:
        f"{BENCH}/logs/problem/{{name}}.log",
    threads: 2
    resources:
        mem_mb=2000,
    script:
        STEP


rule time_coding:
    input:
        problem=rules.coding_problem.output.problem,
    output:
        rows=f"{BENCH}/coding/{{name}}/cdlace.csv",
    params:
        step=code("study.benchmark.ours:code"),
        threads=BENCHMARK.threads,
    log:
        f"{BENCH}/logs/coding/{{name}}.log",
    threads: lambda _: workflow.cores
    resources:
        mem_mb=2000,
    script:
        STEP


rule time_sporco_coding:
    input:
        **rules.coding_problem.output,
        ours=f"{BENCH}/coding/{{name}}/cdlace.csv",
    output:
        rows=f"{BENCH}/coding/{{name}}/sporco.csv",
    params:
        step=code("study.benchmark.sporco_side:code"),
        patience=lambda w: BENCHMARK.coding[w.name].patience,
        threads=BENCHMARK.threads,
    log:
        f"{BENCH}/logs/coding/{{name}}-sporco.log",
    priority: 3
    threads: lambda _: workflow.cores
    resources:
        mem_mb=16000,
    script:
        STEP


rule time_learning:
    input:
        images=lambda w: f"{BENCH}/data/{BENCHMARK.learning[w.name].set}.npz",
        after=f"{BENCH}/learning/{{name}}/sporco.npz",
    output:
        snapshots=f"{BENCH}/learning/{{name}}/cdlace.npz",
    params:
        step=code("study.benchmark.ours:train"),
        case=lambda w: BENCHMARK.learning[w.name].model_dump(),
        settings=lambda w: {"solver": "fast", "stops": BENCHMARK.learning[w.name].stops},
        threads=BENCHMARK.threads,
    log:
        f"{BENCH}/logs/learning/{{name}}.log",
    priority: 3
    threads: lambda _: workflow.cores
    resources:
        mem_mb=2000,
    script:
        STEP


rule time_fbpgm:
    input:
        images=lambda w: f"{BENCH}/data/{BENCHMARK.learning[w.name].set}.npz",
        after=f"{BENCH}/learning/{{name}}/search-{len(BENCHMARK.sporco) - 1}.npz",
    output:
        snapshots=f"{BENCH}/learning/{{name}}/fbpgm.npz",
    params:
        step=code("study.benchmark.ours:train"),
        case=lambda w: BENCHMARK.learning[w.name].model_dump(),
        settings={"solver": "fbpgm", "stops": [settings.training.max_iter]},
        threads=BENCHMARK.threads,
    log:
        f"{BENCH}/logs/learning/{{name}}-fbpgm.log",
    priority: 3
    threads: lambda _: workflow.cores
    resources:
        mem_mb=2000,
    script:
        STEP


rule search_sporco_learning:
    input:
        images=lambda w: f"{BENCH}/data/{BENCHMARK.learning[w.name].set}.npz",
    output:
        snapshots=f"{BENCH}/learning/{{name}}/search-{{number}}.npz",
    params:
        step=code("study.benchmark.sporco_side:train"),
        case=lambda w: BENCHMARK.learning[w.name].model_dump(),
        setting=lambda w: BENCHMARK.sporco[int(w.number)],
        stops=[BENCHMARK.search_iterations],
        threads=BENCHMARK.threads,
    log:
        f"{BENCH}/logs/learning/{{name}}-search-{{number}}.log",
    threads: lambda _: workflow.cores
    resources:
        mem_mb=8000,
    script:
        STEP


rule time_sporco_learning:
    input:
        images=lambda w: f"{BENCH}/data/{BENCHMARK.learning[w.name].set}.npz",
        searched=[f"{BENCH}/learning/{HEADLINE}/search-{i}.csv" for i in range(len(BENCHMARK.sporco))],
    output:
        snapshots=f"{BENCH}/learning/{{name}}/sporco.npz",
    params:
        step=code("study.benchmark.sporco_side:train_best"),
        case=lambda w: BENCHMARK.learning[w.name].model_dump(),
        candidates=BENCHMARK.sporco,
        stops=lambda w: BENCHMARK.learning[w.name].sporco_stops,
        threads=BENCHMARK.threads,
    log:
        f"{BENCH}/logs/learning/{{name}}-sporco.log",
    threads: lambda _: workflow.cores
    resources:
        mem_mb=8000,
    script:
        STEP


rule recode:
    input:
        images=lambda w: f"{BENCH}/data/{BENCHMARK.learning[w.name].set}.npz",
        snapshots=f"{BENCH}/learning/{{name}}/{{method}}.npz",
    output:
        rows=f"{BENCH}/learning/{{name}}/{{method}}.csv",
    params:
        step=code("study.benchmark.recode:recode"),
        case=lambda w: BENCHMARK.learning[w.name].model_dump(),
    log:
        f"{BENCH}/logs/recode/{{name}}-{{method}}.log",
    resources:
        mem_mb=2000,
    script:
        STEP


rule time_small:
    input:
        images=f"{BENCH}/data/bsd68.npz",
    output:
        rows=f"{BENCH}/peers.csv",
    params:
        step=code("study.benchmark.small:peers"),
        threads=BENCHMARK.threads,
    log:
        f"{BENCH}/logs/peers.log",
    threads: lambda _: workflow.cores
    resources:
        mem_mb=2000,
    script:
        STEP


rule time_commands:
    input:
        after=plan.networks,
    output:
        table=plan.tables("commands", BENCH),
    params:
        step=code("study.benchmark.commands:time_commands"),
        threads=BENCHMARK.threads,
    log:
        f"{BENCH}/logs/commands.log",
    threads: lambda _: workflow.cores
    resources:
        mem_mb=2000,
    script:
        STEP


rule profile_stages:
    input:
        images=[f"{BENCH}/data/{BENCHMARK.learning[name].set}.npz" for name, _, _ in TRAININGS],
        problems=[f"{BENCH}/coding/{name}/problem.npz" for kind, name in PROFILED if kind == "coding"],
    output:
        rows=f"{BENCH}/stages.csv",
    params:
        step=code("study.benchmark.stages:profile_stages"),
        trainings=[
            {"name": name, "solver": solver, "iterations": count, "case": BENCHMARK.learning[name].model_dump()}
            for name, solver, count in TRAININGS
        ],
        threads=BENCHMARK.threads,
    log:
        f"{BENCH}/logs/stages.log",
    threads: lambda _: workflow.cores
    resources:
        mem_mb=2000,
    script:
        STEP


rule benchmark:
    input:
        ours=[f"{BENCH}/{case}/cdlace.csv" for case in BENCH_CASES],
        theirs=[f"{BENCH}/{case}/sporco.csv" for case in BENCH_CASES],
        searched=rules.time_sporco_learning.input.searched,
        fbpgm=f"{BENCH}/learning/{HEADLINE}/fbpgm.csv",
        peers=rules.time_small.output.rows,
        after=rules.time_commands.output.table,
        stages=rules.profile_stages.output.rows,
    output:
        table=plan.tables("benchmark", BENCH),
        stage_table=plan.tables("stages", BENCH),
        figure=plan.figures("benchmark", BENCH),
    params:
        step=code("study.benchmark.summary:summarise"),
        threads=BENCHMARK.threads,
        data="Images: City, BSD68 and Train400.",
    log:
        f"{BENCH}/logs/benchmark.log",
    script:
        STEP


use rule update_reference as update_benchmark_reference with:
    input:
        files=[paths[0] for paths in dict(rules.benchmark.output.items()).values()],
    params:
        **copied_to(ROOT / "results/reference/benchmark"),
    log:
        f"{BENCH}/logs/update_reference.log",


use rule update_reference as update_commands_reference with:
    input:
        files=rules.time_commands.output.table[:1],
    params:
        **copied_to(ROOT / "results/reference/benchmark"),
    log:
        f"{BENCH}/logs/update_commands_reference.log",
