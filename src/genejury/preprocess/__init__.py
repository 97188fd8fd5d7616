"""Learn the transform, fill values and batch effects, without labels."""
