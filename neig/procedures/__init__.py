"""What `fit`, `recover`, `power` and `optimise` do with a `Study`, for the command and for Python alike."""
