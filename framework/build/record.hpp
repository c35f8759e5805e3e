#pragma once

// What was measured: the files that a plug-in was built from, and those that its process loads.

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/structure.hpp"

namespace rib::build {

/// What a plug-in's process says of itself.
struct Loaded {
  std::vector<std::string> files;
  /// The file with its `malloc` or `operator new`; empty if they are those of the C and C++ libraries.
  std::string allocator;
};

/// A distribution's file or a compiler's. What `make install` leaves in /usr/local is neither.
bool is_system_file(const std::filesystem::path& file);
/// Whether only a run can show all the code that it loads.
bool may_load_more(const BuildRecord& record);

/// `arguments` are those of its `main`.
BuildRecord record_of(const std::filesystem::path& plugin, const Loaded& loaded,
                      const std::string& arguments);

/// Notes the files that a run loaded beyond those of the record, as `dlopen` does in a set-up. They are in
/// the plug-in's later records, whose id changes when they do.
void note_loaded(const BuildRecord& record, const Loaded& loaded);

/// All that it was built from or has loaded, in the runs so far too.
std::set<std::filesystem::path> files_of(const BuildRecord& record);

/// Whether two plug-ins provably do the same. Equal files in two folders do not if they can find other files
/// by where they lie.
bool is_same_code(const BuildRecord& one, const BuildRecord& other);

/// The shared object by which `guest` joins the process of `host`. Throws InputError if there is none, or if
/// the two need different allocators or different copies of one library.
std::filesystem::path guest_in(const BuildRecord& host, const BuildRecord& guest);

}  // namespace rib::build
