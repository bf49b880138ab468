"""The types that `Memory` takes and returns, one module for each area."""
