# A network with an activation and a loss of your own.
language: [en, zh]

input: [1.0, -0.5]
target: 1.0
lr: 0.2
loss: log(1 + (yhat - y)^2)           # a formula in yhat and y, summed over the outputs

layers:
  - weights: [[0.8, 0.4], [-0.6, 0.2]]
    bias: [0.1, 0.2]
    activation: z / (1 + abs(z))      # a formula in z

  - weights: [[0.5, -0.7]]
    bias: [0.1]
