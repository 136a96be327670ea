"""Trains the networks that predict a serve's outcome and landing point."""
