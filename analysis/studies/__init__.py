"""Studies on simulated players: recovery, power, the search for better tasks, and reproductions of the sources."""
