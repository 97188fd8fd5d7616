"""The time to an event, which may be censored, scored by Harrell's C."""
