"""Plans as data: the tree, its steps, its shapes, and the relations between two plans."""
