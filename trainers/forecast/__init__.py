"""Trains the next-shot forecaster: MSS-GAN, and the live model that shares its memories."""
