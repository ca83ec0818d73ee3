site_name: pymc-mallows
theme:
  name: material
  font: false
nav:
  - index.md
  - tutorial.md
  - Tasks:
      - reading.md
      - data.md
      - families.md
      - models.md
      - scores.md
      - summaries.md
      - uncertainty.md
      - checking.md
      - elicitation.md
      - exact.md
      - incomplete.md
      - distances.md
      - mixtures.md
      - hierarchies.md
      - regression.md
      - winner.md
      - bayesmallows.md
  - Methods and evidence:
      - sampler.md
      - modes.md
      - bagging.md
      - normalisers.md
      - score-methods.md
      - thurstone-method.md
      - calibration.md
      - performance.md
      - limits.md
  - api.md
  - contributing.md
  - changelog.md
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_options: { warn_unknown_params: false, warn_missing_types: false }
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            heading_level: 3
            filters: ["!^_", "!^(dist|rv_op|logp|support_point)$"]
markdown_extensions:
  - pymdownx.superfences
  - pymdownx.arithmatex: { generic: true }
extra_javascript:
  - https://cdn.jsdelivr.net/npm/mathjax@3/es5/tex-mml-chtml.js
