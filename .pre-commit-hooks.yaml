# pre-commit has no file type for .fbs, so `files` goes by name. It also never lists
# a deleted file, and an included one may have any name, so the hooks that
# look at a whole project always run.
# Without `stages`, a hook also runs after a checkout, on a commit message, and so on.
- id: fbsgen
  name: fbsgen
  description: Regenerate the configured packages, and fail if that changed anything.
  entry: fbsgen generate --hook
  language: python
  files: '\.b?fbs$|(^|/)pyproject\.toml$'
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0

- id: fbsgen-check
  name: fbsgen --check
  description: Fail if the generated packages are out of date. Writes nothing.
  entry: fbsgen generate --check --hook
  language: python
  files: '\.b?fbs$|(^|/)pyproject\.toml$'
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0

- id: fbsgen-breaking
  name: fbsgen breaking
  description: Fail if a schema change breaks stored data or old readers.
  entry: fbsgen breaking --against HEAD
  language: python
  files: '\.b?fbs$|(^|/)pyproject\.toml$'
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0

# Formatting concerns one file at a time, so this hook alone takes the staged files.
# `--hook` passes over those that the config leaves out, such as vendored ones.
- id: fbsgen-fmt
  name: fbsgen fmt
  description: Format the staged schemas, and fail if that changed any.
  entry: fbsgen fmt --hook
  language: python
  files: '\.fbs$'
  require_serial: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: 3.2.0

# A change to one file can cause a finding in another, so this takes the whole project.
- id: fbsgen-lint
  name: fbsgen lint
  description: Fail if the configured schemas hold a hazard that is not waived.
  entry: fbsgen lint
  language: python
  files: '\.b?fbs$|(^|/)pyproject\.toml$'
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
