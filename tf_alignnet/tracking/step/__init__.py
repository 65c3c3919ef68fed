"""One frame's step: forecast each remembered object, match the detections, and remember them."""
