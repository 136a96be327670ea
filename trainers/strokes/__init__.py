"""Trains the ST-GCN that spots strokes in motion capture."""
