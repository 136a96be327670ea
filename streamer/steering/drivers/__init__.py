"""Drivers, which carry speed steps to real heads and bring their positions back."""
