"""What people did, and what their fitted models do in their place."""
