"""Studies on simulated players: recovery, power, and the figures of the sources."""
