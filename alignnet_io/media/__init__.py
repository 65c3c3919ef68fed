"""Files of pixels."""
