"""The predictor: features, training and scoring."""
