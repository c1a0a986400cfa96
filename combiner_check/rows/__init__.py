"""Where real rows come from, and how rows become batches."""
