"""The built-in learners, in their families, and the choice among them and a lab's own."""
