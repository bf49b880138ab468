# It uses the afterwit on PATH: a copy of its own could be older than the store that it must read.
- id: afterwit-guard
  name: afterwit guard
  description: Stops a change that repeats a mistake from the team's lessons.
  entry: afterwit guard --staged --hook
  language: system
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
