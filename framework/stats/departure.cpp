#include "stats/departure.hpp"

#include "base/structure.hpp"

namespace rib {

int departure_of(double long_ratio, std::size_t long_run, const RunRatios& short_runs, double tolerance) {
  const std::vector<double>& ratios = short_runs.median;
  if (ratios.empty()) return 0;
  const std::size_t groups =
      short_runs.is_placed && ratios.size() >= 2 * placing::offsets ? placing::offsets : 1;
  std::vector<std::vector<double>> by_offset(groups);
  for (std::size_t run = 0; run < ratios.size(); ++run) by_offset[(run + 1) % groups].push_back(ratios[run]);
  // Most runs lie within twice the usual distance between two of them.
  std::vector<double> distances = {0};
  for (const std::vector<double>& own : by_offset) {
    for (std::size_t i = 1; i < own.size(); ++i) distances.push_back(std::abs(std::log(own[i] / own[i - 1])));
  }
  const double allowed = std::log1p(tolerance) + 2 * median(distances);
  const double distance = std::log(long_ratio / median(by_offset[long_run % groups]));
  return distance > allowed ? 1 : distance < -allowed ? -1 : 0;
}

}  // namespace rib
