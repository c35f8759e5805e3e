#pragma once

// The syntax of experiment files. Values stay text here; what they mean depends on the workload.

#include <string>
#include <string_view>
#include <vector>

#include "plan/sections.hpp"

namespace rib {

struct ExperimentFile {
  Source source;
  Section top;
  Section measure;
  Section baseline;
  Section plot;
  std::vector<Section> interfere;
  std::vector<std::string> overrides;  ///< as given to `override_setting`
};

ExperimentFile parse_experiment_file(Source source);

/// Applies a `KEY=VALUE` from the command line, which `where` names in messages. Quotes are optional.
void override_setting(ExperimentFile& file, std::string_view assignment, const std::string& where);

}  // namespace rib
