# Add to .gitlab-ci.yml. The runner needs `rules`: see docs/install.md.
training-gate:
  stage: test
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - python train.py --out runs/new
    - rules run runs/new --baseline baseline.json --junit report/junit.xml --html report/index.html
  artifacts:
    when: always
    expose_as: training report
    paths: [report/]
    reports:
      junit: report/junit.xml
