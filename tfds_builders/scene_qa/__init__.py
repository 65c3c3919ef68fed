"""What the datasets of questions about scene graphs share: their schema, and the file readers."""

from alignnet_io.scenes import readers

from . import schema

__all__ = ["readers", "schema"]
