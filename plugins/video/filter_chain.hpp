#pragma once

#include <string>
#include <vector>

#include "plugins/video/libav.hpp"

namespace rib::video {

/// Filters of libavfilter in a row, with their default settings, on the calling thread.
class FilterChain {
 public:
  FilterChain(const std::vector<std::string>& filters, Picture picture);

  /// Takes the picture out of `frame`. Returns the one that comes out, which is valid until the next call, or
  /// null while a filter is still collecting its first frames.
  const AVFrame* push(AVFrame& frame);

 private:
  AVFilterContext* append(AVFilterContext* previous, const std::string& name, const char* options = nullptr);

  Owned<AVFilterGraph> graph_ = own(avfilter_graph_alloc());
  AVFilterContext* source_ = nullptr;
  AVFilterContext* sink_ = nullptr;
  Owned<AVFrame> filtered_ = own(av_frame_alloc());
};

}  // namespace rib::video
