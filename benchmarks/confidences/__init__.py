"""How fast and how close `marginals` is where it is hardest."""
