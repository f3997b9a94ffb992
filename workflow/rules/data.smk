# Images, and the compiled kernels.


rule fetch:
    """Collect one role's images: bundled, downloaded, mirrored or the user's own."""
    output:
        images=f"{OUT}/data/{{role}}.npz",
    params:
        step=code("study.gather:gather"),
        settings=lambda w: plan.images(w.role),
        after=lambda w: own_files_stamp(plan.images(w.role)["sources"]),
    log:
        f"{LOGS}/fetch/{{role}}.log",
    threads: 1
    resources:
        mem_mb=500,
        runtime=10,
    script:
        STEP


rule preprocess:
    input:
        images=rules.fetch.output.images,
    output:
        prepared=f"{OUT}/prepared/{{role}}/{{name}}.npz",
    params:
        step=code("study.training:prepare"),
        preprocessing=lambda w: w.name,
    log:
        f"{LOGS}/preprocess/{{role}}-{{name}}.log",
    threads: 1
    resources:
        mem_mb=500,
        runtime=10,
    script:
        STEP


rule compile_kernels:
    """Jobs wait for this through ancient(), so that it never makes them run again."""
    output:
        done=f"{OUT}/logs/kernels.done",
    params:
        step=code("study.warm:compile_kernels"),
    log:
        f"{LOGS}/compile_kernels.log",
    threads: 1
    priority: 3
    resources:
        mem_mb=500,
        runtime=10,
    script:
        STEP
