# An L2 penalty on one hidden layer. One unit is off, so only the penalty moves its weights.
language: [en, zh]

input: [1.0, 0.5]
target: 1.0
lr: 0.1
l2: 0.1                               # λ in the penalty (λ/2)Σθ²
l2_bias: true                         # false leaves the biases out of it

layers:
  - weights: [[0.5, -0.2], [0.3, 0.8], [-0.6, 0.4]]
    bias: [0.1, -0.1, 0.2]
    activation: relu

  - weights: [[0.4, 0.2, -0.5]]
    bias: [0.1]
