"""The graph screen, and the pane that shows a record's place in the graph."""
