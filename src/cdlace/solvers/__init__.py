"""The blocks of the convolutional sparse model and their solvers, written against `Space`."""
