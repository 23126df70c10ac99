"""What is printed when no command is given."""

from __future__ import annotations

from pyascend import show_config
from pyascend._tables import scalar_table, support_table


def print_overview() -> None:
    show_config()
    print(f"\n{support_table()}")
    for value in (5, 0.1):
        print(f"\nCompute dtype of a tensor with the scalar {value} (- is refused):\n")
        print(scalar_table(value))
