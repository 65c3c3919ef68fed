"""Files of pixels: photos and videos."""
