"""The convolutional sparse model, and its filter and code blocks."""
