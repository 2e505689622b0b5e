"""Pictures of models and results. matplotlib is imported only to draw."""
