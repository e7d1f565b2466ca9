# Matt Mazur's 2-2-2 sigmoid network, with fixed biases.
# The numbers are from his article "A Step by Step Backpropagation Example" (2015).
# It gives 0.291027924 as the loss after the step; the true value is 0.291027774.
language: [en, zh]

input: [0.05, 0.1]
target: [0.01, 0.99]
lr: 0.5
decimals: 6                           # the first layer's gradients are small
# steps: 10000                        # the length of his full run

layers:
  - weights: [[0.15, 0.2], [0.25, 0.3]]
    bias: [0.35, 0.35]
    train_bias: false                 # the article trains only the weights
    activation: sigmoid

  - weights: [[0.4, 0.45], [0.5, 0.55]]
    bias: [0.6, 0.6]
    train_bias: false
    activation: sigmoid
