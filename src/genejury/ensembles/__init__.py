"""The selectors and classifiers of the two papers, and their baselines."""
