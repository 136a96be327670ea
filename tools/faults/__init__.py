"""The long forms of the fault tests: python -m tools.faults.kills, .soak and .fuzz."""
