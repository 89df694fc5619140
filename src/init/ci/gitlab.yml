unhush:
  stage: test
  image: rust:1
  needs: []
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    # A git URL of unhush, and the commit of it to build.
    UNHUSH_GIT_URL: ""
    UNHUSH_GIT_REV: ""
  # Nothing from the merge request may run first or shape the binary.
  before_script: []
  after_script: []
  cache: []
  script:
    - (cd / && cargo install --locked --git "${UNHUSH_GIT_URL:?set it in this job}" ${UNHUSH_GIT_REV:+--rev "$UNHUSH_GIT_REV"} unhush)
    - unhush check --accept-label unhush-accept --format gitlab=unhush-quality.json --format html=unhush.html
  artifacts:
    when: always
    expose_as: unhush report
    paths: [unhush.html]
    reports:
      codequality: unhush-quality.json
