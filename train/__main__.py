"""Runs the `alignnet` command as `python -m`."""

import sys

from .cli import main

sys.exit(main())
