"""What the kernels are built with: compilation, a vector type and a team of threads."""
