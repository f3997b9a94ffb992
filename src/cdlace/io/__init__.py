"""Files: archives, checkpoints and pictures."""
