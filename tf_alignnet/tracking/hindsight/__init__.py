"""What later frames say about the online tracks: refinement, gaps and divisions."""
