# Skip-gram with a full softmax, as formulas over arrays: a centre word's vector v against three words' vectors.
language: [en, zh]
variables:
  U: [[0.5, -0.2], [0.1, 0.9], [-0.6, 0.4]]
  v: [0.7, 0.2]
  y: [0, 1, 0]
formulas:
  z: U @ v
  yhat: softmax(z)
  J: -dot(y, log(yhat))
train: [U, v]
lr: 0.5
