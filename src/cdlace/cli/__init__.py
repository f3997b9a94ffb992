"""The `cdlace` command."""
