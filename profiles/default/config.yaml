# Snakemake reads this by itself. A rule states only what it needs beyond these.
default-resources:
  mem_mb: 1000
  runtime: 60  # minutes
scheduler: greedy  # the default solves an integer program whenever a job ends
