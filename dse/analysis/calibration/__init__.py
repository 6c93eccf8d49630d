"""Fitting some of a model's parameters to the user's own measurements."""
