name: frank
symbols: [circle, square, triangle, diamond, star, cross]
keys: [F, J]
unit: points
rewards: {min: 0, max: 1}
generator: stationary
sets:
  AB: {symbols: [circle, square], distributions: {best: {weights: {1: 0.8, 0: 0.2}}, worst: {weights: {1: 0.2, 0: 0.8}}}}
  CD: {symbols: [triangle, diamond], distributions: {best: {weights: {1: 0.7, 0: 0.3}}, worst: {weights: {1: 0.3, 0: 0.7}}}}
  EF: {symbols: [star, cross], distributions: {best: {weights: {1: 0.6, 0: 0.4}}, worst: {weights: {1: 0.4, 0: 0.6}}}}
  AC: {symbols: [circle, triangle], distributions: {best: {weights: {1: 0.8, 0: 0.2}}, worst: {weights: {1: 0.7, 0: 0.3}}}}
parts:
  - {label: learn, trials: 30, sets: [AB, CD, EF]}
  - {label: transfer, trials: 10, sets: [AC], shown: none}
trials: 40
payment: {base: 5}
blocks: 2
timing: {symbols: 2.0, response: 2.0, delay: 0.5, miss: 2.1, reward: 1.0, trial: 4.0}
