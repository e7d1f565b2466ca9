# A formula graph: your own named formulas, with a variable that is used twice.
language: [en, zh]

variables: {w: 2, x: -1, b: 1.5}
formulas:                             # the last one is the objective
  z: w*x + b
  p: sigmoid(z)
  r: 0.1*w^2
  J: (p - 1)^2 / 2 + r
train: [w, b]                         # x stays as it is
lr: 0.5
