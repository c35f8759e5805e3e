#pragma once

#include <cstdint>

namespace rib {
class FileDescriptor;
}

namespace rib::lzw {

/// Writes exactly `bytes` of text that compresses about as C source does. A seed always gives the same text.
void write_source_text(const FileDescriptor& file, std::uint64_t bytes, std::uint64_t seed);

}  // namespace rib::lzw
