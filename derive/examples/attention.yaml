# One head of causal self-attention on three tokens.
language: [en, zh]

input: [[1, 0], [0.5, 1], [-1, 1]]    # a row for each token
target: [[1, 0], [0, 1], [1, 1]]
lr: 0.2

layers:
  - type: attention
    query: [[0.8, -0.4], [0.3, 0.9]]
    key: [[0.5, 0.7], [-0.6, 0.4]]
    value: [[0.9, 0.2], [-0.3, 0.8]]
    causal: true                      # a token sees only itself and those before it
    # scale: 1                        # left out, it is 1/√d of the keys
