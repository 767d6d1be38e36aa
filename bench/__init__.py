"""Benchmarks, run as ``python -m bench COMMAND`` from a checkout or an sdist."""
