#!/usr/bin/env bash
# Rewrites the generated part of workloads.md from the workloads' declarations.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"
introduction=$(sed '/^<!-- The rest is the output of/q' workloads.md)
reference=$(../build/rib list workloads --format markdown)
printf '%s\n\n%s\n\n' "$introduction" "$reference" >workloads.md
