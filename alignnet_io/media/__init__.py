"""Files of pixels: photos, videos and label masks."""
