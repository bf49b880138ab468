"""Each queue is derived from the records, so an item appears by whatever route they arrive."""
