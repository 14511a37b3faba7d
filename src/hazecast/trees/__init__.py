"""C4.5 decision trees: the classifier, the search for its settings, and rules read from it."""
