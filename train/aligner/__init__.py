"""Training and testing an aligner on rooms."""
