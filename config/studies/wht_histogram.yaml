title: How much do 10,000 random WHT plans of 2^16 points differ?
description: Leaves go up to small[3], as far as the Pentium III's published constants do.
model: wht
set: {plan: random, n: 16, max_leaf: 3}
sweep:
  seed: {from: 1, to: 10000, step: 1}
details: []
regress: []
plots: [{x: cost}, {x: instructions, y: l1_misses, kind: scatter}]
