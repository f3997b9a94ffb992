# snakemake --profile workflow/profiles/slurm     (needs the extra [slurm])
# A job gets the memory and minutes of profiles/default, unless its rule asks for more. Downloads run
# on the submitting host. To choose an account or a partition, add them to that profile's
# default-resources as slurm_account and slurm_partition.
executor: slurm
jobs: 50
latency-wait: 60  # shared file systems show new files late
rerun-incomplete: true
retries: 1        # a training that ran out of time resumes from its checkpoint
