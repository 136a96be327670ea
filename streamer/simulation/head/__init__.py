"""A simulated PTZ head, which speaks each protocol on loopback."""
