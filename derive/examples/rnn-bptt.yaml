# A recurrent layer: backpropagation through three time steps.
language: [en, zh]

input: [[1, 0.5], [0, 1], [-1, 0.5]]  # a row for each time step
target: 1.0
lr: 0.1

layers:
  - type: rnn                         # its activation is tanh, unless you name another
    weights: [[0.5, -0.3], [0.1, 0.8]]
    recurrent: [[0.2, 0.4], [-0.5, 0.3]]
    bias: [0.1, -0.1]
    output: last                      # or all

  - weights: [[0.6, -0.2]]
    bias: [0.05]
