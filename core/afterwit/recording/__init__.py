"""`add` and `remember`: from an error or a reported case to a failure and its lesson."""
