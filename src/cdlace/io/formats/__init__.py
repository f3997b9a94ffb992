"""One module for each kind of picture file. Each has `opened(path, …)` and `write(path, …)`."""
