"""Joins the two systems: lasting ids from AlignNet, and answers from the state machine."""
