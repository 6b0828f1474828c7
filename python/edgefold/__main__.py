"""`python -m edgefold`."""

import sys

from edgefold.cli import as_process

sys.exit(as_process())
