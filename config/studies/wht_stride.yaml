title: When does dynamic programming miss the best WHT plan?
description: >-
  Radix 2 on two toy caches, small enough to judge all 4,279 plans. At stride 1 the best plan of 32
  points is blocked for the L1, and dynamic programming keeps no other. But the best plan of 256
  points runs its 32 at stride 8, where the blocks do not fit and a flat plan is cheaper.
model: wht
set: {n: 8, max_leaf: 1, max_children: 8, budget: 400,
      l1_size: 64, l1_ways: 1, l1_line: 8, l2_size: 512, l2_ways: 32}
sweep:
  plan: [dp, evolutionary, exhaustive]
baseline: {plan: exhaustive}
plots: [{x: plan, y: cost}]
details: [{plan: dp}, {plan: exhaustive}]
