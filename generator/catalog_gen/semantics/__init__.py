"""What instructions compute. Descriptions need no NumPy; `reference` evaluates them over arrays."""
