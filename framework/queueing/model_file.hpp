#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "queueing/resource_model.hpp"

namespace rib {

struct NamedModel {
  std::string name;
  ResourceModel model;
};

/// How to read a quantity that is typed as text, such as "64KiB". They throw InputError.
struct QuantityParsers {
  double (*degree)(std::string_view);
  double (*duration_ns)(std::string_view);
};

/// The models that `rib model` or a person wrote: at least one. Throws InputError, with the row and the key.
std::vector<NamedModel> read_models(const std::filesystem::path& path, const QuantityParsers& parsers);

}  // namespace rib
