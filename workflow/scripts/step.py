"""Hands a job to the function in cdlace.study that its rule names."""

from cdlace.startup import collect_rarely
from cdlace.study.jobs.runner import run_job

collect_rarely()
job = snakemake  # noqa: F821
run_job(
    job.rule,
    dict(job.input.items()),
    dict(job.output.items()),
    dict(job.params.items()),
    job.log[0],
    job.config["data_mirror"],
)
