"""Runs a recurrence over pairs of sequences, in the compiled core or on a GPU."""
