"""Second implementations of conversions, which share no arithmetic with the model."""
