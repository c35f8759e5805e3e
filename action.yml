name: RIB speed gate
description: Fails a change that makes a benchmark or a program slower. It builds RIB once, and keeps it in the cache.
inputs:
  subject:
    description: A benchmark's source, a Python file, or what the build line makes. With --commands, a program's line
    required: true
  build:
    description: The shell line that builds the project, which is run in the old tree and in the new
    default: ""
  against:
    description: The git revision to compare with, which the checkout must hold
    default: HEAD^
  fail-above:
    description: How much slower a change may be
    default: 3%
  options:
    description: Further words for rib ab, separated by spaces, such as --budget 2m
    default: ""
runs:
  using: composite
  steps:
    - id: rib
      shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action.sh" name >>"$GITHUB_OUTPUT"'
    - id: cache
      uses: actions/cache/restore@v4
      with:
        key: ${{ steps.rib.outputs.key }}
        path: ${{ steps.rib.outputs.folder }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action.sh" build'
    # Saved at once, since a job whose gate fails saves nothing at its end.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        key: ${{ steps.rib.outputs.key }}
        path: ${{ steps.rib.outputs.folder }}
    - shell: bash
      env:
        GATE_SUBJECT: ${{ inputs.subject }}
        GATE_BUILD: ${{ inputs.build }}
        GATE_AGAINST: ${{ inputs.against }}
        GATE_FAIL_ABOVE: ${{ inputs.fail-above }}
        GATE_OPTIONS: ${{ inputs.options }}
      run: '"$GITHUB_ACTION_PATH/packaging/action.sh" gate'
