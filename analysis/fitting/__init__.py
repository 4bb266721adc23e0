"""From a model and a participant to estimates."""
