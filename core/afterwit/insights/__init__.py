"""What a store says as a whole: its graph, its named clusters, and where the team keeps failing."""
