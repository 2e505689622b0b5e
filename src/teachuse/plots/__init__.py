"""Pictures of results. Each takes plain numbers; matplotlib is imported only to draw."""
