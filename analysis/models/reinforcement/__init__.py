"""Reinforcement learners, which move each option's expected reward Q toward the rewards that it pays."""
