"""Message types, one module per subject. `table` lists every stream."""
