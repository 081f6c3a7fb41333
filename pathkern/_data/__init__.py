"""Sequences in their one packed form, checks on input and parameters, and plain statistics."""
