"""Checks a court's set-up, and says how to mend it."""
