"""The focus: records as cards in causal order, joined by labelled edges."""
