"""A worked handbook of one training step, derived from a config."""
