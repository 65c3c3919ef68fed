"""Training, evaluating and questioning the Neural State Machine."""
