# The target `benchmark`. Timed jobs claim every core, so that nothing runs beside them.
# A shared machine's speed drifts, so priorities make each job follow its peer's at once.

BENCH = "results/benchmark"
BENCHMARK = settings.benchmark
CASES = jobs.benchmark_cases(BENCHMARK)
RACES = [f"{kind}/{name}" for kind, cases in CASES.items() for name in cases]
HEADLINE = f"{BENCH}/learning/{next(iter(CASES['learning']))}"
ALPHACSC = f"{BENCH}/alphacsc"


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
        case=lambda w: CASES["coding"][w.name],
    log:
        f"{BENCH}/logs/coding/{{name}}-problem.log",
    resources:
        mem_mb=2000,
    script:
        STEP


use rule coding_problem as learning_problem with:
    input:
        images=lambda w: f"{BENCH}/data/{CASES['learning'][w.name]['set']}.npz",
    output:
        problem=f"{BENCH}/learning/{{name}}/problem.npz",
        pilot=f"{BENCH}/learning/{{name}}/pilot.npz",
    params:
        step=code("study.benchmark.problems:make_learning"),
        case=lambda w: CASES["learning"][w.name],
    log:
        f"{BENCH}/logs/learning/{{name}}-problem.log",


rule recording_problem:
    output:
        problem=f"{BENCH}/recording/{{name}}/problem.npz",
    params:
        step=code("study.benchmark.problems:make_recording"),
        case=lambda w: CASES["recording"][w.name],
    log:
        f"{BENCH}/logs/recording/{{name}}-problem.log",
    script:
        STEP


rule search_sporco_coding:
    input:
        pilot=rules.coding_problem.output.pilot,
    output:
        rows=f"{BENCH}/coding/{{name}}/searched.csv",
    params:
        step=code("study.benchmark.sporco_side:search_coding"),
    log:
        f"{BENCH}/logs/coding/{{name}}-search.log",
    priority: 1
    resources:
        mem_mb=2000,
    script:
        STEP


use rule search_sporco_coding as search_sporco_learning with:
    input:
        pilot=rules.learning_problem.output.pilot,
    output:
        rows=f"{BENCH}/learning/{{name}}/searched.csv",
    params:
        step=code("study.benchmark.sporco_side:search_learning"),
        iterations=BENCHMARK.sporco_iterations,
    log:
        f"{BENCH}/logs/learning/{{name}}-search.log",


SEARCHES = [f"{BENCH}/{race}/searched.csv" for race in RACES if not race.startswith("recording")]


rule time_coding:
    input:
        problem=rules.coding_problem.output.problem,
        after=SEARCHES,
    output:
        rows=f"{BENCH}/coding/{{name}}/cdlace.csv",
    params:
        step=code("study.benchmark.ours:code"),
        threads=BENCHMARK.threads,
    log:
        f"{BENCH}/logs/coding/{{name}}.log",
    threads: lambda _: workflow.cores
    resources:
        mem_mb=8000,
    script:
        STEP


use rule time_coding as time_sporco_coding with:
    input:
        problem=rules.coding_problem.output.problem,
        searched=rules.search_sporco_coding.output.rows,
        ours=rules.time_coding.output.rows,
    output:
        rows=f"{BENCH}/coding/{{name}}/race.csv",
    params:
        step=code("study.benchmark.sporco_side:code"),
    log:
        f"{BENCH}/logs/coding/{{name}}-sporco.log",
    priority: 3


use rule time_coding as time_sporco_learning with:
    input:
        problem=rules.learning_problem.output.problem,
        searched=rules.search_sporco_learning.output.rows,
        after=SEARCHES,
    output:
        snapshots=f"{BENCH}/learning/{{name}}/peer.npz",
    params:
        step=code("study.benchmark.sporco_side:train"),
        iterations=BENCHMARK.sporco_iterations,
    log:
        f"{BENCH}/logs/learning/{{name}}-sporco.log",


rule install_alphacsc:
    output:
        stamp=f"{ALPHACSC}.txt",
    params:
        step=code("study.benchmark.alphacsc_side:install"),
        folder=ALPHACSC,
    log:
        f"{BENCH}/logs/alphacsc.log",
    localrule: True
    priority: 1
    script:
        STEP


rule time_alphacsc:
    input:
        problem=rules.recording_problem.output.problem,
        after=[rules.install_alphacsc.output.stamp, *SEARCHES],
    output:
        snapshots=f"{BENCH}/recording/{{name}}/peer.npz",
    params:
        step=code("study.benchmark.alphacsc_side:train"),
        folder=ALPHACSC,
        iterations=BENCHMARK.alphacsc_iterations,
    log:
        f"{BENCH}/logs/recording/{{name}}-alphacsc.log",
    threads: lambda _: workflow.cores
    script:
        STEP


use rule time_coding as time_learning with:
    input:
        problem=f"{BENCH}/{{kind}}/{{name}}/problem.npz",
        theirs=f"{BENCH}/{{kind}}/{{name}}/peer.npz",
    output:
        rows=f"{BENCH}/{{kind,learning|recording}}/{{name}}/race.csv",
    params:
        step=code("study.benchmark.ours:race"),
        threads=lambda w: 1 if w.kind == "recording" else BENCHMARK.threads,
    log:
        f"{BENCH}/logs/{{kind}}/{{name}}.log",
    priority: 3


use rule time_sporco_learning as time_sporco_iterations with:
    input:
        problem=f"{HEADLINE}/problem.npz",
        after=SEARCHES,
    output:
        snapshots=f"{HEADLINE}/cheapest.npz",
    params:
        iterations=BENCHMARK.sporco_iterations // 4,
    log:
        f"{BENCH}/logs/cheapest.log",


use rule time_coding as time_fbpgm with:
    input:
        problem=f"{HEADLINE}/problem.npz",
        theirs=rules.time_sporco_iterations.output.snapshots,
    output:
        rows=f"{HEADLINE}/fbpgm.csv",
    params:
        step=code("study.benchmark.ours:time_fbpgm"),
        iterations=settings.training.max_iter,
    log:
        f"{BENCH}/logs/fbpgm.log",
    priority: 3


use rule time_coding as time_small with:
    input:
        images=f"{BENCH}/data/bsd68.npz",
        after=SEARCHES,
    output:
        rows=f"{BENCH}/peers.csv",
    params:
        step=code("study.benchmark.small:peers"),
    log:
        f"{BENCH}/logs/peers.log",


use rule time_coding as time_commands with:
    input:
        after=plan.networks,
    output:
        table=plan.tables("commands", BENCH),
    params:
        step=code("study.benchmark.commands:time_commands"),
    log:
        f"{BENCH}/logs/commands.log",


use rule time_commands as time_features with:
    output:
        table=plan.tables("features", BENCH),
    params:
        step=code("study.benchmark.features:time_features"),
    log:
        f"{BENCH}/logs/features.log",


use rule time_coding as profile_stages with:
    input:
        problems=[f"{BENCH}/{race}/problem.npz" for race in BENCHMARK.profiled],
        after=SEARCHES,
    output:
        rows=f"{BENCH}/stages.csv",
    params:
        step=code("study.benchmark.stages:profile_stages"),
    log:
        f"{BENCH}/logs/stages.log",


rule benchmark:
    input:
        races=[f"{BENCH}/{race}/race.csv" for race in RACES],
        fbpgm=rules.time_fbpgm.output.rows,
        peers=rules.time_small.output.rows,
        stages=rules.profile_stages.output.rows,
        after=[*rules.time_commands.output.table, *rules.time_features.output.table],
    output:
        table=plan.tables("benchmark", BENCH),
        overview=plan.tables("speed", BENCH),
        stage_table=plan.tables("stages", BENCH),
        figure=plan.figures("benchmark", BENCH),
    params:
        step=code("study.benchmark.summary:summarise"),
        names=[race.replace("recording/", "learning/recording, ").replace("/", ": ") for race in RACES],
        iterations=settings.training.max_iter,
        threads=BENCHMARK.threads,
        data=f"Images: City, BSD68, Train400 and bundled. Random cases: seed {BENCHMARK.random.seed}.",
    log:
        f"{BENCH}/logs/benchmark.log",
    script:
        STEP


use rule update_reference as update_benchmark_reference with:
    input:
        files=[
            *(paths[0] for paths in dict(rules.benchmark.output.items()).values()),
            *(plan.tables(name, BENCH)[0] for name in ("commands", "features")),
        ],
    params:
        **copied_to(ROOT / "results/reference/benchmark"),
    log:
        f"{BENCH}/logs/update_reference.log",
