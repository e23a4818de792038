"""Records what the real tools do with each intrinsic, and reads it back."""
