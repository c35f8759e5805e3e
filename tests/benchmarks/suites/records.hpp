#pragma once

#include <random>
#include <string>

/// Lines like those of a web server's log, the same in every process.
inline std::string log_of(std::size_t bytes) {
  std::minstd_rand random(1);
  std::string text;
  while (text.size() < bytes) {
    text += "10.0." + std::to_string(random() % 8) + "." + std::to_string(random() % 256);
    text += random() % 4 == 0 ? " POST /orders/" : " GET /items/";
    text += std::to_string(random() % 5000) + (random() % 50 == 0 ? " 503 " : " 200 ");
    text += std::to_string(random() % 90000) + "\n";
  }
  text.resize(bytes);
  return text;
}
