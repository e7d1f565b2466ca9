# One head of attention with no numbers: n tokens of width d, keys of width k, values of width m.
language: [en, zh]
shapes: {X: [n, d], W_Q: [d, k], W_K: [d, k], W_V: [d, m], Y: [n, m], c: []}
formulas:
  Q: X @ W_Q
  K: X @ W_K
  V: X @ W_V
  S: c * (Q @ K.T)
  P: softmax(S)
  O: P @ V
  L: sum((O - Y)^2) / 2
train: [W_Q, W_K, W_V]
