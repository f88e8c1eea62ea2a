# The benchmark's peers and the Python linters; scripts/with-python installs them.
dependencies:
  - python>=3.11
  - glum
  - scikit-learn
  - statsmodels
  - psycopg
  - psycopg-c
  - mypy
  - ruff
