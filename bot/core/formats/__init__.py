"""Readers of the files that people bring: `config`, `prd`, `plan`, `research` and `roadmap`.

Each takes `(text, name)` and raises BadInput that names the file, the line and the key.
Nothing is imported here, so that a quick command loads its own reader alone.
"""
