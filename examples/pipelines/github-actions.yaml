# Variables: SISKIN_IMAGE (built from Siskin's Dockerfile) and SISKIN_URL (the admin port, as the runner reaches it).
# Secret: SISKIN_GATE_TOKEN.
name: Staging
on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

jobs:
  gate:
    if: github.event_name == 'push'
    # There is one staging, so a second deploy must wait for the first one's verdict.
    concurrency: staging
    runs-on: [self-hosted, linux]
    timeout-minutes: 60
    permissions:
      actions: read
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v5

      # The gate asks for the commit, so that takes the place of any revisionLabel in the chart's values.
      - name: Deploy
        run: |
          helm upgrade --install support-bot ./chart --namespace staging \
            --set-string "image=support-bot:$GITHUB_SHA,siskin.revision=$GITHUB_SHA,siskin.revisionLabel="
          kubectl --namespace staging rollout status deployment/support-bot

      # Exits 1 for block, and 2 for an inconclusive run, a timeout, another revision or a sidecar out of reach.
      - name: Gate
        env:
          SISKIN_IMAGE: ${{ vars.SISKIN_IMAGE }}
          SISKIN_URL: ${{ vars.SISKIN_URL }}
          SISKIN_TOKEN: ${{ secrets.SISKIN_GATE_TOKEN }}
        run: |
          docker run --rm --network host --user "$(id -u):$(id -g)" --volume "$PWD:/work" --workdir /work \
            --env SISKIN_URL --env SISKIN_TOKEN "$SISKIN_IMAGE" \
            gate --revision "$GITHUB_SHA" --reuse --fail-fast --timeout 3000 \
            --report siskin.md --report siskin.html --report siskin.sarif

      - name: Summary
        if: ${{ !cancelled() && hashFiles('siskin.md') != '' }}
        run: cat siskin.md >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && hashFiles('siskin.html') != '' }}
        with:
          name: siskin
          path: siskin.html

      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && hashFiles('siskin.sarif') != '' }}
        with:
          sarif_file: siskin.sarif
          category: siskin

  # Needs no staging: Siskin is a development dependency, and starts the application itself. Secret: OPENAI_API_KEY.
  # A pull request reads the cache that main wrote. Run the workflow by hand on main to set the baseline.
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
      - run: npm ci

      - uses: actions/cache/restore@v4
        with:
          path: .siskin-cache
          key: siskin-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: siskin-

      - name: Gate
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          BASELINE: ${{ github.event_name == 'workflow_dispatch' && '--set-baseline' || '' }}
        run: npx --no siskin run --reuse --fail-fast --cache .siskin-cache --report siskin.md $BASELINE -- npm start

      - name: Summary
        if: ${{ !cancelled() && hashFiles('siskin.md') != '' }}
        run: cat siskin.md >> "$GITHUB_STEP_SUMMARY"

      # A blocked run's replies were paid for too.
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() && hashFiles('.siskin-cache/*') != '' }}
        with:
          path: .siskin-cache
          key: siskin-${{ github.run_id }}-${{ github.run_attempt }}
