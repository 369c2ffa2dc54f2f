"""Adding a few edges to a store, without working out again what they leave as it is."""
