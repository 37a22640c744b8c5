# Checks a project's skills on every push and pull request. Copy it to .github/workflows.
name: Verify skills

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read
  security-events: write

jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - name: Install knack
        run: go install github.com/knack/knack/cmd/knack@latest

      # Only a project that does not commit its skills' folders needs this step.
      - name: Restore the skills
        run: knack install

      - name: Verify the skills
        run: knack verify

      - name: Write the reports
        if: ${{ !cancelled() }}
        run: |
          # A failed check has already failed the step above.
          knack verify --sarif > "$RUNNER_TEMP/skills.sarif" || true
          knack verify --sbom > "$RUNNER_TEMP/skills.cdx.json" || true
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: skills-sbom
          path: ${{ runner.temp }}/skills.cdx.json
      # Delete this step if the repository does not have code scanning.
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() }}
        with:
          sarif_file: ${{ runner.temp }}/skills.sarif
          category: knack
