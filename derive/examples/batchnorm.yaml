# Batch normalisation and dropout, on a batch of three samples.
language: [en, zh]

input: [[1, 0.5], [0, 1], [-1, 2]]
target: [[1], [0], [0.5]]
layers:
  - weights: [[0.8, -0.2], [0.3, 0.9]]      # no bias: the next layer would take it off again
  - type: batchnorm
    weights: [1, 0.5]
    bias: [0.1, -0.2]
    activation: tanh
  - type: dropout
    rate: 0.5
    mask: [[1, 1], [0, 1], [1, 0]]          # one for each sample
  - weights: [0.4, -0.3]
    bias: 0.1
