"""Every analysis of one recording, as a value, a page and a row of a table."""

from fnnfast.report.analysis import analyze
from fnnfast.report.findings import Report

__all__ = ["Report", "analyze"]
