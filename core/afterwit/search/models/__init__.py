"""The embedding models: which there are, where they live, and how they run."""
