#!/usr/bin/env bash
# Builds the tool from the action's own checkout into $RUNNER_TEMP/git-loopengine.
set -euo pipefail

workspace=$(cd "$GITHUB_WORKSPACE" && pwd -P)
cd "$GITHUB_ACTION_PATH"
if [[ "$(pwd -P)/" == "$workspace"/* ]]; then
  echo "::error::This copy of the action is part of the checkout, so a pull request could rewrite its own review. Write 'uses: <owner>/git-loopengine@<commit>' instead of a path."
  exit 1
fi

GOWORK=off CGO_ENABLED=0 go build -buildvcs=false -o "$RUNNER_TEMP/git-loopengine/" ./cmd/git-loopengine ./cmd/git-loopengine--fetch
