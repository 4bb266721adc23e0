"""What is on the screen. It draws what it is told to, and decides nothing."""
