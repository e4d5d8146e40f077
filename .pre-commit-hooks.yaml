- id: fqi-verify
  name: fqi-verify
  description: Prove or refute the claims of a course. `args` names its folder.
  entry: fqi-verify check --brief --annotate editor
  args: [.]
  language: python
  files: (?i)\.(claims\.toml|md|qmd|markdown|rmd|myst|mdx|pdc|tex|ltx|sty|cls|yml)$
  pass_filenames: false
  require_serial: true
