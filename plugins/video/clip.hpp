#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "plugins/video/libav.hpp"

namespace rib::video {

/// Compressed video held in memory, so that decoding it does no I/O.
struct Clip {
  std::string name;  ///< for messages
  Owned<AVCodecParameters> codec = own(avcodec_parameters_alloc());
  std::vector<Owned<AVPacket>> packets = {};
};

/// The start of the file's video stream: `frames` packets from its first key frame, or as many as it has.
Clip read_clip(const std::filesystem::path& path, std::size_t frames);

}  // namespace rib::video
