"""What every Snakemake job shares: its code's digest, its runner and its provenance."""
