"""Measures, the self-test, and networks with random weights for checking a device."""
