- id: loopengine-check
  name: git loopengine check
  description: Blocks a commit that brings an error into an agent's rules, tools or skills.
  entry: hooks/pre-commit-check
  language: script
  pass_filenames: false
  # A commit that only deletes a tool has no file to match, and can break an agent.
  always_run: true
  # The framework shows a passing hook's output only then, and a missing program must be seen.
  verbose: true
  stages: [pre-commit, pre-merge-commit]
  minimum_pre_commit_version: 3.2.0
