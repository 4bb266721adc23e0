"""The built-in learners, by family, and the code that turns a user's request into models to fit.

Each model's file gives its equations and its source, in the notation of docs/models.md:

    K       the number of options
    R       a reward
    grid    the N possible rewards, from min to max by step; span = max − min, and mid is its centre
    V       the value that a learner gives each option, which a response turns into a choice

A learner is a few plain functions, called steps, which numba compiles. `analysis.engine.model.Model` says when
each step runs and what it is given. Steps work on floats and on lanes (several parameter vectors at once) alike,
so they use `where` in place of an `if` on a parameter or on the state. They make arrays only in `start`.
"""
