"""The two papers, as recipes over the shared parts."""
