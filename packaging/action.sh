#!/usr/bin/env bash
# The steps of action.yml.
#   name    prints the cache's key and folder
#   build   builds the relocatable archive, and unpacks it into that folder
#   gate    runs the gate, and adds its answer to the job's summary
set -euo pipefail
source=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
folder=$RUNNER_TEMP/rib

case $1 in
  name)
    # A build serves only the sources, the system and the processor that it was made for.
    digest=$(cd "$source" && find CMakeLists.txt cmake experiments framework packaging plots plugins trashers workloads \
      -type f -print0 | LC_ALL=C sort -z | xargs -0 sha256sum /etc/os-release | sha256sum)
    printf 'key=rib-%s-%s\nfolder=%s\n' "$(uname -m)" "${digest:0:32}" "$folder"
    ;;
  build)
    # shellcheck source=cmake/packages.sh
    source "$source/cmake/packages.sh"
    install_packages "${build_packages[@]}"
    cmake -S "$source" -B "$folder-build" -G Ninja
    cmake --build "$folder-build" --parallel "$(nproc)"
    cpack --config "$folder-build/CPackConfig.cmake" -G TGZ -B "$folder-build"
    mkdir -p "$folder"
    tar -xf "$folder-build"/rib-*.tar.gz -C "$folder" --strip-components 1
    ;;
  gate)
    echo "$folder/bin" >>"$GITHUB_PATH"
    read -r -d '' -a options <<<"$GATE_OPTIONS" || true
    [[ -z $GATE_BUILD ]] || options+=(--build "$GATE_BUILD")
    "$folder/bin/rib" ab "$GATE_SUBJECT" --against "$GATE_AGAINST" --fail-above "$GATE_FAIL_ABOVE" --format markdown \
      "${options[@]}" | tee -a "$GITHUB_STEP_SUMMARY"
    ;;
esac
