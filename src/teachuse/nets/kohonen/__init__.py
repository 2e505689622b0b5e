"""The Kohonen map: a line or grid of clusters, in which neighbours come to be alike."""
