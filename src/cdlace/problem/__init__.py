"""The mathematics of the model, with no solver and no back end."""
