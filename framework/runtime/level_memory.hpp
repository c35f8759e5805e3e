#pragma once

// Two copies of one plug-in differ in ways that every run would repeat, so that no number of runs would
// reveal them as chance. These functions make them vary from run to run instead.

#include <cstdint>

namespace rib {

/// Gives the code and constants of this process's plug-in, and of the libraries that came with it, pages of
/// their own. A file's pages stay where they are in physical memory, and so in the caches' sets. What the
/// system does not allow to be copied is left.
void copy_loaded_pages();

/// Makes the heap go on from the offset in a page that `seed` chooses. Otherwise the length of a plug-in's
/// path would decide how its data is aligned.
void level_heap(std::uint64_t seed);

}  // namespace rib
