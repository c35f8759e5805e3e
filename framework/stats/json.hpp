#pragma once

// The JSON of what is attached to an answer. JSON has no NaN, so a number that is unknown is written as null.

#include <nlohmann/json.hpp>

#include "stats/statistics.hpp"

namespace rib {

template <class T>
std::string to_stored(const T& value) {
  return nlohmann::json(value).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

template <class T>
T from_stored(const std::string& text) {
  const nlohmann::json::parser_callback_t restore = [](int /*depth*/, nlohmann::json::parse_event_t event,
                                                       nlohmann::json& parsed) {
    if (event == nlohmann::json::parse_event_t::value && parsed.is_null()) parsed = unknown;
    return true;
  };
  return nlohmann::json::parse(text, restore).get<T>();
}

}  // namespace rib
