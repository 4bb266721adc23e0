"""Running participants: a session's setup, flow, devices, storage and payment."""
