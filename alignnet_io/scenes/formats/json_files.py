"""The former place of `alignnet_io.files.json_files`, until its callers have moved."""

import functools

from alignnet_io.files import compression
from alignnet_io.files.json_files import JsonFile  # noqa: F401

open_text = functools.partial(compression.open_text, limit=2**33)
