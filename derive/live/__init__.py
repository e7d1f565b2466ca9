"""The handbook on 127.0.0.1, kept up to date with its config and open to a "what if?". It writes no file."""
