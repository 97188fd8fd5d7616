"""The main workflow: a signature, an estimate of how well it predicts, and a model."""
