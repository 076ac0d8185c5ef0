#!/usr/bin/env bash
# Runs check and review on the checkout, and writes the job summary. action.yml sets the variables.
set -euo pipefail

tool="$RUNNER_TEMP/git-loopengine/git-loopengine"
markdown=$(mktemp "$RUNNER_TEMP/review.XXXXXX")
messages=$(mktemp "$RUNNER_TEMP/messages.XXXXXX")

summarize() { printf '%s\n\n' "$1" >>"$GITHUB_STEP_SUMMARY"; }

fail() {
  echo "::error::$1"
  summarize "**$1**"
  status=1
}

# Messages quote the branch, and a line of the log that starts with :: is a command to the runner.
show_messages() {
  local token
  token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
  echo "::stop-commands::$token"
  cat "$messages"
  echo "::$token::"
}

# A label stays on through later pushes, so only the event that adds it accepts anything.
accepted() {
  [[ ${EVENT_ACTION:-} == labeled && -n ${ACCEPT_LABEL:-} && ${EVENT_LABEL:-} == "$ACCEPT_LABEL" && ${EVENT_SENDER:-} != "${PULL_AUTHOR:-}" ]]
}

status=0
base=${BASE:-}
if [[ -z $base && -n ${PULL_HEAD:-} ]]; then
  # A shallow clone shows a commit's parents only in the commit's own text.
  read -r first second _ < <(git cat-file commit HEAD | sed -n '/^$/,$d; s/^parent //p' | tr '\n' ' ' && echo)
  if [[ $second == "$PULL_HEAD" ]]; then
    base=$first # GitHub's trial merge: the step from its first parent is what merging would do
    git cat-file -e "$base" 2>/dev/null || git fetch --quiet --no-tags --depth=1 origin "$base"
  elif [[ $(git rev-parse HEAD) == "$PULL_HEAD" ]]; then
    base=$PULL_BASE
  else
    fail "The checkout is not the pull request, so nothing was reviewed. Run this on the pull_request event, after actions/checkout."
    exit "$status"
  fi
fi

options=(--format markdown)

# A pull request enters a merge queue only after this check has passed on it. So its own findings were
# accepted, and only those that come of its meeting with other changes are new.
if [[ -n ${QUEUE_BASE:-} ]]; then
  base=${base:-$QUEUE_BASE}
  deepen=()
  [[ $(git rev-parse --is-shallow-repository) != true ]] || deepen=(--unshallow)
  if [[ ${QUEUE_REF:-} =~ /pr-([0-9]+)-[0-9a-f]+$ ]] &&
    git fetch --quiet --no-tags "${deepen[@]}" origin "refs/pull/${BASH_REMATCH[1]}/head" "$base" "$(git rev-parse HEAD)"; then
    options+=(--accepted "$(git rev-parse FETCH_HEAD)")
  else
    fail "The queued pull request could not be fetched, so nothing counts as accepted."
  fi
fi

"$tool" check --rev HEAD --format github 2>"$messages" || fail "check failed: see the annotations and the log."

[[ -z ${FAIL_ON:-} ]] || options+=("--fail-on=${FAIL_ON// /}")
[[ ${VERIFY:-} != true ]] || options+=(--verify)
if ! "$tool" review "${options[@]}" -- "$base..HEAD" >"$markdown" 2>>"$messages"; then
  if [[ ! -s $markdown ]]; then
    fail "The review could not be made: see the log."
  elif [[ -n ${QUEUE_BASE:-} ]]; then
    fail "In the queue there are findings that the pull request did not have: see the log. Update its branch, and have it reviewed again."
  elif accepted; then
    summarize "**Accepted** by \`$EVENT_SENDER\` with the label \`$ACCEPT_LABEL\`."
  elif [[ -n ${ACCEPT_LABEL:-} ]]; then
    fail "This needs a reviewer. To accept the findings, somebody other than the author adds the label \`$ACCEPT_LABEL\`, or adds it again."
  else
    fail "The review has findings that fail this job."
  fi
fi

show_messages
cat "$markdown" >>"$GITHUB_STEP_SUMMARY"
echo "markdown-file=$markdown" >>"$GITHUB_OUTPUT"
exit "$status"
