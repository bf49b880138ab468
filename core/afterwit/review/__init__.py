"""Review: the queues, the decisions that clear them, and the curation of lessons."""
