# A three-class classifier: softmax with cross-entropy.
language: [en, zh]

input: [1.0, -0.5]
target: [0, 1, 0]                     # one-hot: the second class is right
loss: cross_entropy
lr: 0.5

layers:
  - weights: [[0.6, -0.4], [0.5, 0.2]]
    bias: [0.1, 0.2]
    activation: relu

  - weights: [[0.7, 0.2], [-0.3, 0.5], [0.1, -0.6]]
    bias: [0.0, 0.1, -0.1]
    activation: softmax
