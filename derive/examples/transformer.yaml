# A tiny transformer block: attention and a feed-forward network, each with a skip and layer normalisation.
language: [en, zh]

input: [[1, 0, 0.5], [0, 1, -0.5]]    # two tokens of three numbers
target: [[0, 1, -1], [1, -1, 0]]
lr: 0.05

layers:
  - type: attention
    query: [[0.8, -0.4, 0.2], [0.3, 0.9, -0.5]]
    key: [[0.5, 0.7, -0.3], [-0.6, 0.4, 0.8]]
    value: [[0.4, 0.2, -0.1], [-0.3, 0.5, 0.2], [0.1, -0.4, 0.6]]
    causal: true
    residual: 0

  - type: layernorm
    weights: [1, 1, 1]
    bias: [0, 0, 0]

  - weights: [[0.5, -0.3, 0.2], [0.2, 0.6, -0.4]]   # a dense layer acts on each token
    bias: [0.1, 0.2]
    activation: relu

  - weights: [[0.3, -0.5], [0.7, 0.2], [-0.4, 0.6]]
    bias: [0, 0.1, -0.1]
    residual: 2

  - type: layernorm
    weights: [1, 1, 1]
    bias: [0, 0, 0]
