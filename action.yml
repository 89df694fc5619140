name: unhush
description: Finds skipped tests, weakened assertions and other quiet failures in a pull request or push
branding:
  icon: volume-2
  color: red

inputs:
  range:
    description: A commit, A..B or A...B. By default, the change that started the run
    default: ""
  fail-on:
    description: The lowest level that fails the step (block, warn or never)
    default: block
  accept:
    description: Ids or rules to pass, separated by commas, or `all`
    default: ""
  accept-label:
    description: The label with which a reviewer accepts the findings of a pull request
    default: ""
  reports:
    description: Further reports to write, one FORMAT=FILE a line
    default: ""
  working-directory:
    description: The folder of the checkout
    default: .

runs:
  using: composite
  steps:
    # In the action's own folder, so that no toolchain or cargo file in the pull request applies.
    - name: Build unhush
      shell: bash
      working-directory: ${{ github.action_path }}
      run: cargo install --locked --path . --root "$RUNNER_TEMP/unhush"

    - name: Judge the change
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BINARY: ${{ runner.temp }}/unhush/bin/unhush
        RANGE: ${{ inputs.range }}
        FAIL_ON: ${{ inputs.fail-on }}
        UNHUSH_ACCEPT: ${{ inputs.accept }}
        ACCEPT_LABEL: ${{ inputs.accept-label }}
        REPORTS: ${{ inputs.reports }}
      run: |
        arguments=(--format=github "--fail-on=$FAIL_ON" "--accept-label=$ACCEPT_LABEL")
        while read -r report; do
          if [[ -n $report ]]; then arguments+=("--format=$report"); fi
        done <<< "$REPORTS"
        "$BINARY" check "${arguments[@]}" ${RANGE:+"$RANGE"}
