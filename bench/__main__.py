"""Runs the benchmarks, prints the tables and draws the chart. Other options go to pytest."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
from pathlib import Path

from bench import report

ROOT = Path(__file__).parent.parent
MARK = "<!-- The rest of this page is written by `python -m bench --docs`. -->"


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    parser.add_argument("--docs", action="store_true", help="also rewrite the figures in docs/")
    options, for_pytest = parser.parse_known_args()
    results = ROOT / "build/bench.json"
    results.parent.mkdir(exist_ok=True)
    command = [sys.executable, "-m", "pytest", "bench", "-q", "--benchmark-quiet", *for_pytest]
    if status := subprocess.run([*command, f"--benchmark-json={results}"], cwd=ROOT).returncode:
        sys.exit(status)
    tables = report.read_tables(json.loads(results.read_text())["benchmarks"])
    print("", *report.sections(tables, brief=False), sep="\n\n")
    if "programs" in tables:
        chart = ROOT / ("docs" if options.docs else "build") / "speed.png"
        report.draw(tables["programs"], chart)
        print(f"\nThe chart is {chart}")
    if options.docs:
        text = "\n\n".join(report.sections(tables, brief=True))
        page = ROOT / "docs/performance.md"
        prose = page.read_text(encoding="utf-8").partition(MARK)[0]
        page.write_text(f"{prose}{MARK}\n\n{text}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
