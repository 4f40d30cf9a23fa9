- id: ways-check
  name: ways check
  description: Lint a library of ways, and test its golden prompts and pins
  language: python
  entry: ways check
  # A filter on files would pass over a commit that only deletes a way.
  always_run: true
  pass_filenames: false
