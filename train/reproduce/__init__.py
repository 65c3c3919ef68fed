"""Every experiment of the AlignNet paper, from one command."""
