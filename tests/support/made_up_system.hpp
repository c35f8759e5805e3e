#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "base/files.hpp"
#include "tests/support/temporary_folder.hpp"

namespace rib::test::made_up {

using Files = std::map<std::string, std::string>;

/// A made-up /proc and /sys.
struct Tree : TemporaryFolder {
  explicit Tree(const Files& files) {
    for (const auto& [name, text] : files) {
      std::filesystem::create_directories((path() / name).parent_path());
      write_file(path() / name, text + "\n");
    }
  }
};

inline const std::string pmus = "sys/bus/event_source/devices/";
inline const std::string cpus = "sys/devices/system/cpu/";
inline const std::string kernel = "proc/sys/kernel/";

}  // namespace rib::test::made_up
