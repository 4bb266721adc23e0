"""A session: its flow, timing, keys, markers, payment and log."""
