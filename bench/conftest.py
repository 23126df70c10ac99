from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

import pytest

from bench.peers import COMPARISONS, Runner

Timer = Callable[[str, str, str, Runner], None]


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--operator", choices=COMPARISONS, default="lt", help="to race the peers on")
    parser.addoption("--seed", type=int, default=1, help="of the random workloads")


@pytest.fixture
def timed(benchmark: Any) -> Timer:
    """Times one turn of one cell of a table. Rivals take turns, so noise hits them alike."""

    def time_cell(table: str, row: str, column: str, runner: Runner) -> None:
        benchmark.group = f"{table}: {row}"
        benchmark.extra_info.update(table=table, row=row, column=column)
        time.sleep(0.05)  # the last rival's threads may still be spinning
        runner()
        benchmark(runner)

    return time_cell
