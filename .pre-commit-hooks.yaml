- id: tool-guard-validate
  name: tool-guard validate
  description: Check each changed policy, and fail on a warning.
  entry: tool-guard validate --strict
  language: python
  files: (^|/)\.safe-agent/policy\.json$
- id: tool-guard-test
  name: tool-guard test
  description: Check the verdicts that the project expects of its policy.
  entry: tool-guard test
  args: [.safe-agent/tests.jsonl]
  language: python
  files: ^\.safe-agent/
  pass_filenames: false
