- id: ways-check
  name: ways check
  description: Lint a library of ways, and test its golden prompts and pins
  language: python
  entry: ways check
  files: (^|/)(data/(ways|probes)|\.claude/ways)/|^params\.yaml$
  pass_filenames: false
