# Variables: SISKIN_IMAGE (built from Siskin's Dockerfile) and SISKIN_URL (the admin port, as the runner reaches it).
# Secret: SISKIN_GATE_TOKEN.
name: Staging
on:
  push:
    branches: [main]

# There is one staging, so a second deploy must wait for the first one's verdict.
concurrency: staging

jobs:
  gate:
    runs-on: [self-hosted, linux]
    timeout-minutes: 60
    permissions:
      actions: read
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v5

      - name: Deploy
        run: |
          helm upgrade --install support-bot ./chart --namespace staging \
            --set-string "image=support-bot:$GITHUB_SHA,siskin.revision=$GITHUB_SHA"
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
            gate --revision "$GITHUB_SHA" --timeout 3000 --report siskin.md --report siskin.html --report siskin.sarif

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
