#include <fmt/format.h>

#include "base/text.hpp"
#include "machine/doctor/doctor.hpp"

namespace rib::doctor {

std::string remedy_script(std::span<const Diagnosis> findings) {
  std::string by_hand;
  std::string apply;
  std::string undo;
  for (const Diagnosis& finding : findings) {
    if (finding.status != Diagnosis::Status::warning) continue;
    (finding.changes.empty() ? by_hand : apply) += fmt::format(
        "{}# {}: {}\n", finding.changes.empty() ? "" : "    ", finding.check, one_line(finding.remedy));
    for (const Change& change : finding.changes) {
      const auto put = [&](const std::string& value) {
        return fmt::format("    put {} {}\n", shell_word(value), shell_word(change.file.native()));
      };
      apply += put(change.wanted);
      undo.insert(0, put(change.present));  // backwards, since one change may depend on another
    }
  }
  return fmt::format(
      R"(#!/bin/sh
# Written by rib doctor. Read it, then run it as root with "apply", and later with "undo", which restores the
# values of the time when it was written. A reboot undoes it too.
{}
status=0
put() {{ printf '%s\n' "$1" >"$2" || {{ echo "cannot set $2" >&2; status=1; }}; }}

case "${{1:-}}" in
  apply)
{}    ;;
  undo)
{}    ;;
  *)
    echo "usage: $0 apply|undo" >&2
    status=2
    ;;
esac
exit "$status"
)",
      by_hand.empty() ? "" : "#\n# Left to you:\n" + by_hand, apply, undo);
}

}  // namespace rib::doctor
