#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "model/resource_model.hpp"

namespace rib {

struct NamedModel {
  std::string name;
  ResourceModel model;
};

/// The models that `rib model` wrote: at least one. Throws InputError.
std::vector<NamedModel> read_models(const std::filesystem::path& path);

}  // namespace rib
