#include "runtime/trace/stacks.hpp"

#include "runtime/trace/packed.hpp"

namespace rib::trace {

std::string encode(const Stacks& stacks) {
  return to_wire({{"hindrance", stacks.hindrance},
                  {"calls", stacks.calls},
                  {"hits", packed<Hit>(stacks.hits)},
                  {"addresses", packed<std::uint64_t>(stacks.addresses)},
                  {"functions", stacks.functions},
                  {"files", stacks.files}});
}

Stacks decode_stacks(std::string_view bytes) {
  const nlohmann::json wire = nlohmann::json::from_msgpack(bytes);
  Stacks stacks;
  wire["hindrance"].get_to(stacks.hindrance);
  wire["calls"].get_to(stacks.calls);
  stacks.hits = unpacked<Hit>(wire["hits"]);
  stacks.addresses = unpacked<std::uint64_t>(wire["addresses"]);
  wire["functions"].get_to(stacks.functions);
  wire["files"].get_to(stacks.files);
  return stacks;
}

}  // namespace rib::trace
