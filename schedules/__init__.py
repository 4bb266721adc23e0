"""What a task is: its settings, its schedules, and the formats in which they are stored."""
