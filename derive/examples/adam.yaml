# Adam on a tiny network: two updates in full, with both moments.
language: [en, zh]

input: [1.0, -2.0]
target: 0.5
lr: 0.05
steps: 30
optimizer:
  name: adam                          # or sgd, momentum, nesterov, rmsprop
  betas: [0.9, 0.999]
  eps: 1e-8

layers:
  - weights: [[0.4, 0.3]]
    bias: [-0.1]
    activation: tanh

  - weights: [[0.8]]
    bias: [0.1]
