# The studies' images.


rule fetch:
    """Collect one role's images: bundled, downloaded, mirrored or the user's own."""
    output:
        images=f"{OUT}/data/{{role}}.npz",
    params:
        step=code("study.datasets.gather:gather"),
        settings=lambda w: plan.images(w.role),
        after=lambda w: own_files_stamp(plan.images(w.role)["sources"]),
    log:
        f"{LOGS}/fetch/{{role}}.log",
    localrule: True  # a cluster's nodes may have no network
    script:
        STEP


rule preprocess:
    input:
        images=rules.fetch.output.images,
    output:
        prepared=f"{OUT}/prepared/{{role}}/{{name}}.npz",
    params:
        step=code("study.experiments.training:prepare"),
        preprocessing=lambda w: w.name,
    log:
        f"{LOGS}/preprocess/{{role}}-{{name}}.log",
    script:
        STEP
