"""What ``fnnfast analyze`` finds in one recording, as a page and as a row of the summary."""

from fnnfast.cli.report.findings import examine
from fnnfast.cli.report.page import render
from fnnfast.cli.report.summary import SUMMARY_COLUMNS, summarize

__all__ = ["SUMMARY_COLUMNS", "examine", "render", "summarize"]
