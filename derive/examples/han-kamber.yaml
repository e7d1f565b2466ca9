# Han and Kamber's 3-2-1 sigmoid network.
# The numbers are from the backpropagation example in their book "Data Mining: Concepts and Techniques".
language: [en, zh]

input: [1, 0, 1]
target: 1
lr: 0.9
decimals: 4
# rounding: stepwise                  # the book rounds as it goes, so its last digits differ

layers:
  - weights: [[0.2, 0.4, -0.5], [-0.3, 0.1, 0.2]]
    bias: [-0.4, 0.2]
    activation: sigmoid

  - weights: [[-0.3, -0.2]]
    bias: [0.1]
    activation: sigmoid
