# yaml-language-server: $schema=handbook.schema.json
# The reference network: five small ReLU layers and a skip connection.
# Change any number, then build again.

# title: Backpropagation, week 4      # left out, each language has its own
# author: Your name
language: [en, zh]

input: [1.0, 0.5]
target: 1.0
lr: 0.1                               # the learning rate
loss: half_squared                    # ½(ŷ − y)²

# In `weights`, each inner list is one unit, with one number for each of its inputs.
layers:
  - weights: [[0.5, -0.2], [0.3, 0.8]]
    bias: [0.1, -0.1]
    activation: relu

  - weights: [[0.4, 0.6], [-0.3, 0.7]]
    bias: [0.2, 0.1]
    activation: relu

  - weights: [[0.5, 0.3], [-0.4, 0.6]]
    bias: [0.0, 0.1]
    activation: relu
    residual: 1                       # adds layer 1's output after the activation

  - weights: [[0.4, -0.2], [0.3, 0.5]]
    bias: [0.1, 0.0]
    activation: relu

  - weights: [[0.4, 0.2]]             # the output: no activation
    bias: [0.0]
