"""One quantity, followed along its paths to the loss: what `derive explain` says, without the words."""
