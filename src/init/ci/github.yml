name: unhush

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  merge_group:

permissions: {}

concurrency:
  group: unhush-${{ github.event.pull_request.number || github.ref }}
  cancel-in-progress: true

jobs:
  unhush:
    name: unhush
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
      pull-requests: read # the merge queue reads the labels of the pull request
    env:
      # A git URL of unhush, and the commit of it to build.
      UNHUSH_GIT_URL: ""
      UNHUSH_GIT_REV: ""
      # A reviewer accepts findings with this label. It covers the commits that are there when it is applied.
      ACCEPT_LABEL: unhush-accept
    steps:
      # Before the checkout, so that nothing in the pull request can shape the binary.
      - name: Install unhush
        run: |
          cargo install --locked --git "${UNHUSH_GIT_URL:?set it in this workflow}" \
            ${UNHUSH_GIT_REV:+--rev "$UNHUSH_GIT_REV"} unhush

      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          fetch-depth: 0
          persist-credentials: false

      # A pull request enters the queue only once this job has passed on its last commit.
      - name: Carry the label into the merge queue
        id: queue
        if: github.event_name == 'merge_group'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          number=${GITHUB_REF##*/pr-}
          labels=$(gh api "repos/$GITHUB_REPOSITORY/pulls/${number%%-*}" --jq '.labels[].name')
          if grep -qixF -e "$ACCEPT_LABEL" <<< "$labels"; then echo accept=all >> "$GITHUB_OUTPUT"; fi

      - name: Judge the change
        env:
          UNHUSH_ACCEPT: ${{ steps.queue.outputs.accept }}
        run: unhush check --format github --accept-label "$ACCEPT_LABEL"
