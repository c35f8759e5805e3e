#pragma once

#include <cstddef>
#include <cstdint>

#include "plugins/video/clip.hpp"

namespace rib::video {

/// A moving, grainy scene, encoded as MPEG-4 so that it takes a real decoder to play it.
Clip generate_clip(Picture picture, std::size_t frames, std::uint64_t seed);

}  // namespace rib::video
