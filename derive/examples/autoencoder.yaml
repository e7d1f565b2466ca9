# An autoencoder with tied weights: W encodes and its transpose decodes, so its gradient has two paths.
language: [en, zh]
variables:
  W: [[0.6, -0.3, 0.2], [0.1, 0.8, -0.5]]
  b: [0.1, -0.2]
  x: [1, 0.5, -1]
formulas:
  h: tanh(W @ x + b)
  xhat: W.T @ h
  L: sum((xhat - x)^2) / 2
train: [W, b]
