"""Stage 5: chapter × language × format becomes bytes."""
