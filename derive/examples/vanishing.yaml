# Vanishing gradients in a chain of five sigmoid units.
# Change each sigmoid to relu, and compare Chapter 5.
language: [en, zh]

input: 1.0
target: 1.0
lr: 0.5

layers:
  - {weights: 0.9, bias: 0.1, activation: sigmoid}
  - {weights: 0.8, bias: -0.2, activation: sigmoid}
  - {weights: 0.7, bias: 0.3, activation: sigmoid}
  - {weights: 0.9, bias: -0.1, activation: sigmoid}
  - {weights: 0.8, bias: 0.2, activation: sigmoid}
