"""Opens incidents, folds errors into them, finds their root cause and culprit, and decides how they end."""
