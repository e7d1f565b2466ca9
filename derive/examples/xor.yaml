# XOR as a batch of four samples, trained until it is learnt.
language: [en, zh]

input: [[1, 0], [0, 1], [1, 1], [0, 0]]   # a list of samples is a batch; the first is worked in full
target: [1, 1, 0, 0]
loss: bce                             # binary cross-entropy
reduction: mean                       # or sum
lr: 1
steps: 500

layers:
  - weights: [[0.8, 0.6], [-0.5, -0.9]]
    bias: [-0.2, 1.0]
    activation: tanh

  - weights: [[0.7, 0.4]]
    bias: [-0.1]
    activation: sigmoid
