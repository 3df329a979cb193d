"""A pytest plugin that sums up the skipped tests in two lines."""

from collections import Counter

from helpers.tools import NEEDS_MODULE

# The skips for a missing package are grouped by the command that installs it.
NEEDS_NATIVE = "needs the native engine: run `make native`"
NEEDS_PACKAGES = "needs optional packages: run `make test EXTRAS=test,integration`"
MOST_REASONS = 5


def pytest_terminal_summary(terminalreporter):
    reports = terminalreporter.stats.get("skipped")
    if not reports or terminalreporter.hasopt("s"):
        return
    counts = Counter(map(_reason, reports))
    ranked = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    groups = [f"{reason} ({count})" for reason, count in ranked[:MOST_REASONS]]
    if rest := sum(count for _, count in ranked[MOST_REASONS:]):
        groups.append(f"other reasons ({rest})")
    terminalreporter.write_line(f"Skipped {len(reports)}: {'; '.join(groups)}.")
    terminalreporter.write_line("To list them: make test TEST_FLAGS=-rs")


def _reason(report):
    _path, _line, message = report.longrepr
    reason = message.removeprefix("Skipped: ").partition("\n")[0]
    if reason.startswith(f"{NEEDS_MODULE} fbsgen_speedups"):
        return NEEDS_NATIVE
    return NEEDS_PACKAGES if reason.startswith(NEEDS_MODULE) else reason
