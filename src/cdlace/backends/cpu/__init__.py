"""The CPU back end: float32 kernels that numba compiles, and the layouts that they read."""
