# snakemake --profile workflow/profiles/slurm     (needs the extra [slurm])
# Each rule declares its own threads, memory and minutes. To choose an account or a partition, add
# --default-resources slurm_account=NAME slurm_partition=NAME
executor: slurm
jobs: 50
latency-wait: 60  # shared file systems show new files late
rerun-incomplete: true
retries: 1        # a training that ran out of time resumes from its checkpoint
