"""What is predicted. All that depends on the kind of outcome is reached through `Outcome`."""
