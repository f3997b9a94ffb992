"""Inner loops, compiled by numba. They release the GIL and never start threads themselves."""
