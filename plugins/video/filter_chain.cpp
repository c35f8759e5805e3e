#include "plugins/video/filter_chain.hpp"

namespace rib::video {

FilterChain::FilterChain(const std::vector<std::string>& filters, Picture picture) {
  graph_->nb_threads = 1;
  // A converter slipped in between two filters would be counted as their cost.
  avfilter_graph_set_auto_convert(graph_.get(), static_cast<unsigned>(AVFILTER_AUTO_CONVERT_NONE));
  const std::string source_options =
      "width=" + std::to_string(picture.width) + ":height=" + std::to_string(picture.height) +
      ":pix_fmt=" + std::to_string(Picture::format) + ":time_base=1/" + std::to_string(Picture::frames_per_s);
  AVFilterContext* last = source_ = append(nullptr, "buffer", source_options.c_str());
  for (const std::string& name : filters) last = append(last, name);
  sink_ = append(last, "buffersink");
  check(avfilter_graph_config(graph_.get(), nullptr), "cannot connect the filters");
}

AVFilterContext* FilterChain::append(AVFilterContext* previous, const std::string& name,
                                     const char* options) {
  const std::string failure = "cannot use the filter '" + name + "' of this libavfilter";
  const AVFilter* const filter = avfilter_get_by_name(name.c_str());
  if (filter == nullptr) check(AVERROR_FILTER_NOT_FOUND, failure);
  AVFilterContext* context = nullptr;
  check(avfilter_graph_create_filter(&context, filter, name.c_str(), options, nullptr, graph_.get()),
        failure);
  if (previous != nullptr) check(avfilter_link(previous, 0, context, 0), failure);
  return context;
}

const AVFrame* FilterChain::push(AVFrame& frame) {
  constexpr std::string_view failure = "cannot filter a frame";
  av_frame_unref(filtered_.get());
  check(av_buffersrc_add_frame(source_, &frame), failure);
  const int result = av_buffersink_get_frame(sink_, filtered_.get());
  if (result == AVERROR(EAGAIN)) return nullptr;
  check(result, failure);
  return filtered_.get();
}

}  // namespace rib::video
