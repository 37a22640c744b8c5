# Opens a pull request when a project's skills have updates. Copy it to .github/workflows, and turn on
# "Allow GitHub Actions to create and approve pull requests" in the repository's settings.
name: Update skills

on:
  schedule:
    - cron: "17 6 * * 1"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

concurrency: update-skills

jobs:
  update:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - name: Install knack
        run: go install github.com/knack/knack/cmd/knack@latest

      - name: Restore the skills
        run: knack install

      # One skill that is refused or conflicts fails the job, and the others still get their pull request.
      # A pull request that a workflow opens starts no other workflow, so the check runs here.
      - name: Update the skills
        id: update
        run: |
          status=0
          knack update > "$RUNNER_TEMP/report.txt" 2>&1 || status=$?
          knack verify >> "$RUNNER_TEMP/report.txt" 2>&1 || status=$?
          sed 's/^/| /' "$RUNNER_TEMP/report.txt"
          exit "$status"

      - name: Open a pull request
        if: ${{ !cancelled() && steps.update.conclusion != 'skipped' }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git add --all
          if git diff --cached --quiet; then exit 0; fi

          git switch --force-create knack/update-skills
          git -c user.name=knack -c user.email=knack@users.noreply.github.com commit --quiet -m "Update skills"
          git push --force origin knack/update-skills

          # The report quotes third parties' text. Indented, it is shown as it is.
          head -c 40000 "$RUNNER_TEMP/report.txt" | sed 's/^/    /' > "$RUNNER_TEMP/body.md"
          if [ -n "$(gh pr list --head knack/update-skills --json number --jq '.[].number')" ]; then
            gh pr edit knack/update-skills --body-file "$RUNNER_TEMP/body.md"
          else
            gh pr create --head knack/update-skills --title "Update skills" --body-file "$RUNNER_TEMP/body.md"
          fi
