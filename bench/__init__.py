"""Benchmarks. `python -m bench` runs them, prints the tables and draws the chart."""
