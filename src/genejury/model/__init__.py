"""A fitted model as plain arrays, and every transform and prediction rule, in NumPy alone."""
