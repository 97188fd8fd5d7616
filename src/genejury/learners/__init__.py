"""Fit 5-NN, logistic regression and an SVM on a few genes."""
