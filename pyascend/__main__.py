"""`python -m pyascend`."""

import sys

from pyascend._cli.main import main

if __name__ == "__main__":
    sys.exit(main())
