"""The demo: the real service, fed by the simulated match."""
