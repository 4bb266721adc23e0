"""What runs any model: compiling its steps, the loops around them, and the likelihood.

In order of reading:

- `model`, `response`, `parameters`: what a model is made of.
- `toolkit`, `numerics`: what its steps are given, and functions that they may call.
- `learner`, `space`, `likelihood`: a model on one design, as the rest of the analysis uses it.
- `packing`, `trial_steps`, `scoring_loop`, `playing_loop`: the compiled loops over trials, and their input.
- `kernels`, `compile`: how a loop is compiled around a model's steps.
- `lanes`, `lane_arrays`, `lane_memory`, `vector_math`: how a step runs on many parameter vectors at once.
"""
