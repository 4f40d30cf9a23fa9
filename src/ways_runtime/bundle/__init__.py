"""The stored form of what the pipeline ships, in every format that was ever released."""
