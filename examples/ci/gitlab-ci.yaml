# Add to .gitlab-ci.yml. Replace the values in capitals, the version and the folder.
coredns:
  image: node:24
  variables:
    GUARD_REPOSITORY: https://git.example.com/YOUR-GROUP/coredns-guard.git
    GUARD_COMMIT: YOUR-PINNED-COMMIT
  before_script:
    - git clone "$GUARD_REPOSITORY" /tmp/coredns-guard
    - git -C /tmp/coredns-guard checkout "$GUARD_COMMIT"
    - npm ci --prefix /tmp/coredns-guard
  script:
    - |
      check() { node /tmp/coredns-guard/dist/coredns-guard.js check --kubernetes-version 1.32.3 clusters/production "$@"; }
      # Status 1 is a denial, which the report holds. The second run prints it and fails the job.
      check --output junit > coredns-guard.xml || test $? -eq 1
      check
  artifacts:
    when: always
    reports:
      junit: coredns-guard.xml
