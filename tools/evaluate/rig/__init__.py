"""The test rig on which `steering` films rallies with simulated heads."""
