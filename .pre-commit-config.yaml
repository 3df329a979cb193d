# The hooks of .pre-commit-hooks.yaml, run from this checkout. `make generate` makes .venv.
repos:
  - repo: local
    hooks:
      - id: fbsgen
        name: fbsgen
        entry: .venv/bin/fbsgen generate --hook
        language: system
        always_run: true
        pass_filenames: false
        stages: [pre-commit, pre-merge-commit, manual]
      - id: fbsgen-breaking
        name: fbsgen breaking
        entry: .venv/bin/fbsgen breaking --against HEAD
        language: system
        always_run: true
        pass_filenames: false
        stages: [pre-commit, pre-merge-commit, pre-push, manual]
      # Without `--hook`, so that it also takes the schemas that the config does not name.
      - id: fbsgen-fmt
        name: fbsgen fmt
        entry: .venv/bin/fbsgen fmt
        language: system
        files: '\.fbs$'
        exclude: ^tests/data/
        require_serial: true
        stages: [pre-commit, pre-merge-commit, manual]
      - id: fbsgen-lint
        name: fbsgen lint
        entry: .venv/bin/fbsgen lint schemas benchmarks fbsgen/reflection
        language: system
        always_run: true
        pass_filenames: false
        stages: [pre-commit, pre-merge-commit, pre-push, manual]
