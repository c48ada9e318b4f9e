# Variables: SISKIN_IMAGE (built from Siskin's Dockerfile), SISKIN_URL (the admin port, as the runner reaches it) and
# SISKIN_TOKEN (the gate token, masked). An earlier stage deploys with siskin.revision set to $CI_COMMIT_SHA.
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
    - siskin gate --revision "$CI_COMMIT_SHA" --timeout 3000 --report siskin.xml --report siskin.html
  artifacts:
    when: always
    paths: [siskin.html]
    reports:
      junit: siskin.xml
