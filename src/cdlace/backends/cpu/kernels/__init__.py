"""Inner loops. Each is a function of one task, which `runtime.team` shares among threads."""
