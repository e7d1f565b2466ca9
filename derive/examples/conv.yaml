# A small convolutional network: a kernel, max pooling, and a dense output.
language: [en, zh]

input:                                # one 5×5 image
  - [1, 2, 0, 1, 3]
  - [0, 1, 3, 1, 0]
  - [2, 0, 1, 2, 1]
  - [1, 3, 0, 0, 2]
  - [0, 1, 2, 1, 1]
target: 1
lr: 0.05

layers:
  - type: conv
    weights: [[0.4, -0.3], [0.1, 0.2]]    # [h][w], or [out][in][h][w] for channels
    bias: -0.15
    stride: 1
    padding: 0
    activation: relu

  - type: maxpool                     # or avgpool
    size: 2

  - type: flatten

  - weights: [0.3, -0.2, 0.1, 0.4]
    bias: -0.1
