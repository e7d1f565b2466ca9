# One LSTM unit over three time steps. Its forget gate starts near 1, so the gradient comes back along the cell.
language: [en, zh]

input: [[1], [0.5], [-0.5]]
target: 0.8
lr: 0.5
layers:
  - type: lstm
    input_gate: {weights: 0.6, recurrent: 0.2, bias: 0}
    forget_gate: {weights: 0.4, recurrent: 0.1, bias: 2}
    candidate: {weights: 0.9, recurrent: -0.3, bias: 0.1}
    output_gate: {weights: 0.5, recurrent: 0.4, bias: 0.2}
