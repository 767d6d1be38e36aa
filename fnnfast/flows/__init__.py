"""A model that runs: an encoder, a map on its state, and a read-out."""
