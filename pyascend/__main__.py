"""`python -m pyascend`: this build's configuration, and what each platform takes."""

import argparse

from pyascend import show_config
from pyascend._rules.platforms import PLATFORMS
from pyascend._tables import scalar_table, support_table


def main() -> None:
    argparse.ArgumentParser("python -m pyascend", description=__doc__).parse_args()
    show_config()
    print(f"\n{support_table()}")
    for value in (5, 0.1):
        print(f"\nCompute dtype of a tensor with the scalar {value} (- is refused):\n")
        print(scalar_table(PLATFORMS, value))


if __name__ == "__main__":
    main()
