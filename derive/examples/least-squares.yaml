# A line through three points. The gradient in one piece is 2Xᵀ(Xw − y).
language: [en, zh]
variables:
  X: [[1, 1], [1, 2], [1, 3]]
  w: [0.5, 0.5]
  y: [1, 2, 2.5]
formulas:
  f: sum((X @ w - y)^2)
train: [w]
lr: 0.02
