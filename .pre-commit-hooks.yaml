# Hooks for the pre-commit framework. docs/ci.md shows how a project uses them.
- id: knack-verify
  name: knack verify
  description: Check the project's skills against its lock, patches, policy and signatures, and scan them.
  language: system
  entry: knack verify
  pass_filenames: false
  # A commit that only deletes a skill's file would match no list of files.
  always_run: true
