# A GitHub workflow that fails a pull request if it is over 3% slower than its base. Copy it to .github/workflows.
on: pull_request
jobs:
  speed:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2  # the merge commit, and the base as its first parent
      - uses: OWNER/rib@COMMIT  # RIB's repository, and the commit that you have tried
        with:
          subject: build/bench.so
          build: cmake -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build
          fail-above: 3%
          options: --budget 2m
