"""A lab's own models: how they are read, sent to workers and checked."""
