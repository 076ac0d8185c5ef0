name: git loopengine review
description: Checks loopengine agents, and writes what a pull request lets them do to the job summary.

inputs:
  fail-on:
    description: The findings that fail the job, any of loosen, reach, unverified, code and instructions, with commas between them. Empty for none.
    default: loosen,reach,unverified
  accept-label:
    description: The label with which somebody other than the author accepts those findings.
    default: abilities-accepted
  verify:
    description: Whether to fetch each new version from its source again, and compare.
    default: "true"
  base:
    description: The commit to compare with. By default the pull request's base, or else the default branch.
    default: ""
  working-directory:
    description: The project, or a folder above several.
    default: .

outputs:
  markdown-file:
    description: The path of the review as Markdown, which fits a comment.
    value: ${{ steps.review.outputs.markdown-file }}

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - name: Build git-loopengine
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/packaging/action/build.sh"
    - name: Check and review
      id: review
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        FAIL_ON: ${{ inputs.fail-on }}
        ACCEPT_LABEL: ${{ inputs.accept-label }}
        VERIFY: ${{ inputs.verify }}
        BASE: ${{ inputs.base }}
        PULL_BASE: ${{ github.event.pull_request.base.sha }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
        PULL_AUTHOR: ${{ github.event.pull_request.user.login }}
        QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
        QUEUE_REF: ${{ github.event.merge_group.head_ref }}
        EVENT_ACTION: ${{ github.event.action }}
        EVENT_LABEL: ${{ github.event.label.name }}
        EVENT_SENDER: ${{ github.event.sender.login }}
      run: bash "$GITHUB_ACTION_PATH/packaging/action/review.sh"
