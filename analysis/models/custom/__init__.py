"""Custom models and responses, which a lab writes itself: how they are read, sent to workers and checked."""
