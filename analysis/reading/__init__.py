"""From logs and tables to checked trials."""
