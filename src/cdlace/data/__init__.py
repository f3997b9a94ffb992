"""Images: files, public sets, contrast normalisation and noise."""
