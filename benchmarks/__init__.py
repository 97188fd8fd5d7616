"""Speed beside peers, and simulations in which the truth is known."""
