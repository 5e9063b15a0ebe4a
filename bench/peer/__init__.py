"""The PyTorch twin of a wick network."""
