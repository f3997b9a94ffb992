"""Reproduces Chun and Fessler (CDL-ACE) and Carrera et al. (weighted coding). See README.md."""

from pathlib import Path

from snakemake.exceptions import WorkflowError

from cdlace.study.jobs.digest import reference as code
from cdlace.study.jobs.warm import compile_kernels
from cdlace.study.plan import planner as jobs
from cdlace.study.plan.settings import load_settings, own_files_stamp

ROOT = Path(workflow.basedir)
try:
    settings = load_settings(ROOT / "config.yaml", config)
except ValueError as error:
    raise WorkflowError(f"Invalid configuration. {error}") from None
config["data_mirror"] = settings.data_mirror
plan = jobs.Plan(settings)
OUT, LOGS = plan.folder, f"{plan.folder}/logs"
STEP = str(ROOT / "workflow/scripts/step.py")


def note(*roles):
    # Snakemake would read braces in a folder's name as wildcards, but not in a function's result.
    return lambda _: plan.note(*roles)


wildcard_constraints:
    **dict.fromkeys(["role", "method", "snr", "sigma", "series", "name", "variation"], "[^/]+"),
    batch=r"\d+-\d+",


onstart:
    compile_kernels()


rule all:
    input:
        f"{OUT}/report.html",


include: "workflow/rules/data.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/denoising.smk"
include: "workflow/rules/weighting.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/sensitivity.smk"
include: "workflow/rules/unrolled.smk"
include: "workflow/rules/inverse.smk"
include: "workflow/rules/benchmark.smk"
