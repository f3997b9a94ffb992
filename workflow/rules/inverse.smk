# The target `inverse`: the papers' models as priors for blurred, missing and undersampled data.

INVERSE = "results/inverse"
RESTORERS = ["baseline", "tv", "cdl", "cdl-ace", "cdl-ace-reciprocal", "unrolled"]


use rule fetch as fetch_inverse with:
    output:
        images=f"{INVERSE}/data/{{role}}.npz",
    params:
        step=code("study.datasets.gather:gather"),
        settings=lambda w: {"sources": getattr(settings.inverse, w.role), "crop": settings.inverse.crop[w.role], "colour": False},
        after=lambda w: own_files_stamp(getattr(settings.inverse, w.role)),
    log:
        f"{INVERSE}/logs/fetch/{{role}}.log",


rule score_inverse:
    input:
        validation=f"{INVERSE}/data/validation.npz",
        test=f"{INVERSE}/data/test.npz",
        after=SHIPPED_FILES,
    output:
        rows=f"{INVERSE}/scores/{{name}}/{{method}}.csv",
        example=f"{INVERSE}/scores/{{name}}/{{method}}.npz",
    params:
        step=code("study.experiments.inverse:evaluate"),
        task=lambda w: w.name,
        method=lambda w: w.method,
        every=settings.inverse.every,
        search=settings.inverse.search.model_dump(),
    log:
        f"{INVERSE}/logs/{{name}}-{{method}}.log",
    script:
        STEP


rule inverse:
    input:
        scores=expand(rules.score_inverse.output.rows, name=settings.inverse.tasks, method=RESTORERS),
        examples=expand(rules.score_inverse.output.example, name=settings.inverse.tasks, method=RESTORERS),
    output:
        table=plan.tables("inverse", INVERSE),
        verdicts=plan.tables("inverse_verdicts", INVERSE),
        figure=plan.figures("inverse", INVERSE),
        pictures=plan.figures("examples", INVERSE),
    params:
        step=code("study.reports.inverse:conclude"),
        data=lambda _: plan.inverse_note(),
    log:
        f"{INVERSE}/logs/inverse.log",
    script:
        STEP


# The examples stay out, as they show a test image.
use rule update_reference as update_inverse_reference with:
    input:
        files=[rules.inverse.output[name][0] for name in ("table", "verdicts", "figure")],
    params:
        **copied_to(ROOT / "results/reference/inverse"),
    log:
        f"{INVERSE}/logs/update_reference.log",
