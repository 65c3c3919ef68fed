"""Cores (App. E): layers from an encoded bipartite GraphTensor to one with new edge states.

A core reads `tfgnn.HIDDEN_STATE`, of any width, from the node sets `before` and `after` and the
edge set `candidates`. The model turns each resulting edge state into a logit with a linear layer.
"""
