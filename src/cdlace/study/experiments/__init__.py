"""The jobs that measure. Each writes rows, and draws no conclusion."""
