"""The hierarchical Gaussian filter in its own right (Mathys et al. 2011)."""
