- id: unhush
  name: unhush
  description: Finds skipped tests, weakened assertions and other quiet failures in the staged change
  entry: unhush check --staged
  language: rust
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0

- id: unhush-system
  name: unhush
  description: The same check, with the unhush that is on the PATH
  entry: unhush check --staged
  language: system
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
