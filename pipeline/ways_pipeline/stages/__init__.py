"""One module a stage of dvc.yaml. Each has a `run`, and works in the repository's root."""
