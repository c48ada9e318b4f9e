# Variables: SISKIN_IMAGE (built from Siskin's Dockerfile), SISKIN_URL (the admin port, as the runner reaches it) and
# SISKIN_TOKEN (the gate token, masked). An earlier stage deploys with siskin.revision set to $CI_COMMIT_SHA,
# and siskin.revisionLabel empty.
stages: [build, deploy, verify, release]

siskin:
  stage: verify
  image:
    name: $SISKIN_IMAGE
    entrypoint: ['']
  resource_group: staging
  timeout: 1h
  variables:
    GIT_STRATEGY: none
  script:
    # The exit code fails the job; a JUnit report never does.
    - siskin gate --revision "$CI_COMMIT_SHA" --reuse --fail-fast --timeout 3000 --report siskin.xml --report siskin.html
  artifacts:
    when: always
    paths: [siskin.html]
    reports:
      junit: siskin.xml

# Needs no staging: Siskin is a development dependency, and starts the application itself. Variable: OPENAI_API_KEY.
# Start a pipeline by hand on the default branch to set the baseline. A branch reads that branch's cache once the project's
# setting "Use separate caches for protected branches" is off.
siskin-build:
  stage: build
  image: node:22
  timeout: 1h
  cache:
    key: siskin-$CI_COMMIT_REF_SLUG
    fallback_keys: [siskin-$CI_DEFAULT_BRANCH]
    paths: [.siskin-cache]
    # A blocked run's replies were paid for too.
    when: always
  before_script:
    - npm ci
  script:
    - if [ "$CI_PIPELINE_SOURCE" = web ]; then BASELINE=--set-baseline; fi
    - npx --no siskin run --reuse --fail-fast --cache .siskin-cache --report siskin.xml $BASELINE -- npm start
  artifacts:
    when: always
    reports:
      junit: siskin.xml
