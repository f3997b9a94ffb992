"""From tables to verdicts, pages and the reproduction check."""
