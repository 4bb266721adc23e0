"""NEIG, the ordinal learner of Sulem (2017), and its variants."""
