"""The two papers' experiments, claims, tables and figures."""
