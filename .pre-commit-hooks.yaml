- id: mab-lessons
  name: mab lessons check
  description: Check changed files against the lessons in docs/lessons.
  entry: mab lessons check
  language: python
  types: [text]
  require_serial: true
