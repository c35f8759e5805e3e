#include "runtime/notes.hpp"

#include <cstring>
#include <optional>

namespace rib {
namespace {

std::optional<std::string> take_text(std::string_view& bytes) {
  std::uint64_t length = 0;
  if (bytes.size() < sizeof length) return std::nullopt;
  std::memcpy(&length, bytes.data(), sizeof length);
  if (bytes.size() - sizeof length < length) return std::nullopt;
  std::string text(bytes.substr(sizeof length, length));
  bytes.remove_prefix(sizeof length + length);
  return text;
}

}  // namespace

std::string encode_state(const State& state) {
  std::string bytes;
  for (const auto& [key, value] : state) {
    for (const std::string* text : {&key, &value}) {
      const std::uint64_t length = text->size();
      bytes.append(reinterpret_cast<const char*>(&length), sizeof length).append(*text);
    }
  }
  return bytes;
}

State decode_state(std::string_view bytes) {
  State state;
  while (const auto key = take_text(bytes)) {
    const auto value = take_text(bytes);
    if (!value) break;
    state[*key] = *value;
  }
  return state;
}

}  // namespace rib
