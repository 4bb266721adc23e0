"""How a person answers, given the values that a learner puts on the options."""
