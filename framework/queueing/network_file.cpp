#include "queueing/network_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "base/files.hpp"
#include "plan/axis.hpp"
#include "plan/sections.hpp"
#include "queueing/degree.hpp"
#include "queueing/model_file.hpp"

namespace rib {
namespace {

constexpr std::size_t largest_network_file_bytes = 1 * MiB;
constexpr std::size_t most_stations = 10'000;
constexpr std::uint64_t most_customers_in_all = 10'000'000;
/// One pass of mean value analysis visits every station once for each customer.
constexpr std::uint64_t most_station_visits = 100'000'000;
/// Each further processor that depends on its load costs the square of the customers.
constexpr std::uint64_t most_joined_terms = 500'000'000;

double parse_usage(std::string_view text) {
  const double degree = parse_degree(text);
  if (degree < 0) throw InputError("cannot be negative");
  return degree;
}

double parse_visits(std::string_view text) {
  const double visits = parse_number(text);
  if (visits <= 0 || visits > 1e15) throw InputError("must be above 0, and at most 1e15");
  return visits;
}

/// Unlike other durations it may be nothing, which needs no unit.
double parse_think_ns(std::string_view text) {
  const std::string_view typed = trim(text);
  const std::size_t rest = std::min(typed.find_first_not_of("0."), typed.size());
  if (!typed.starts_with('0') || typed.find_first_of("123456789") < typed.size())
    return parse_duration_ns(text);
  if (rest < typed.size()) parse_duration_ns("1" + std::string(typed.substr(rest)));  // checks the unit
  return 0;
}

std::uint64_t parse_iterations(std::string_view text) {
  const std::uint64_t count = parse_count(text);
  require_allowed(count_parameter("iterations", 1, "").at_least(1).at_most(1'000'000), count);
  return count;
}

double parse_servers(std::string_view text) {
  const std::uint64_t count = parse_count(text);
  require_allowed(count_parameter("servers", 1, "").at_least(1).at_most(1'000'000), count);
  return static_cast<double>(count);
}

bool parse_queues(std::string_view text) {
  const std::vector<std::string> kinds = {"queue", "delay"};
  if (std::ranges::count(kinds, name_key(text)) == 0)
    throw InputError(fmt::format("'{}' is not a kind; {}", one_line(text), suggest(text, kinds)));
  return name_key(text) == "queue";
}

/// Names in their order, which are found however they are typed.
class NameIndex {
 public:
  /// False if it has that name already.
  bool add(const std::string& name) {
    names_.push_back(name);
    return places_.emplace(name_key(name), names_.size() - 1).second;
  }

  [[nodiscard]] std::size_t place_of(const std::string& name, const Setting& setting) const {
    const auto found = places_.find(name_key(name));
    if (found == places_.end())
      setting.refuse(fmt::format("there is no '{}'; {}", one_line(name), abridged(suggest(name, names_))));
    return found->second;
  }

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

  /// For a message that lists the names, of which there may be thousands.
  static std::string abridged(const std::string& text) {
    constexpr std::size_t most_bytes = 2000;
    return one_line(text.size() <= most_bytes ? text : text.substr(0, most_bytes) + "...");
  }

 private:
  std::vector<std::string> names_;
  std::map<std::string, std::size_t> places_;
};

/// Reads each model file once, however many stations name it.
class ModelFiles {
 public:
  struct Contents {
    std::vector<NamedModel> models;
    NameIndex index;
  };

  const Contents& named_by(const Setting& setting) {
    const std::filesystem::path path = typed_path(setting.folder, setting.text());
    std::error_code unresolved;  // as for a pipe, or for a missing file, which reading reports
    const std::filesystem::path real_path = std::filesystem::canonical(path, unresolved);
    Contents& contents = files_[unresolved ? path : real_path];
    if (!contents.models.empty()) return contents;
    contents.models = setting.reading([&] { return read_models(path, {parse_degree, parse_duration_ns}); });
    for (const NamedModel& model : contents.models) contents.index.add(model.name);
    return contents;
  }

 private:
  std::map<std::filesystem::path, Contents> files_;
};

ResourceModel service_of(const Section& section, ModelFiles& files) {
  const Setting* const file = section.find("model");
  if ((file == nullptr) == (section.find("service") == nullptr)) {
    throw InputError(section.where +
                     R"(: a station needs either a time, such as service = "20us", or model = "FILE.json")");
  }
  if (file == nullptr) {
    section.allow_only({"name", "kind", "on", "servers", "visits", "service"},
                       "a key of a station without a model");
    const double ns = section.value("service", parse_duration_ns, 0);
    return {{{0, {ns, ns, ns}}}, Curve::Axis::linear};
  }
  if (section.find("degree_per_customer") == nullptr)
    file->refuse("also give degree_per_customer: what each other customer adds to the degree of usage");
  const auto& [models, index] = files.named_by(*file);
  if (const Setting* select = section.find("select"))
    return models[index.place_of(select->text(), *select)].model;
  if (models.size() > 1)
    file->refuse(fmt::format(R"(the file holds several; choose with select = "{}")",
                             NameIndex::abridged(join(index.names(), R"(" or ")"))));
  return models.front().model;
}

Station station_of(const Section& section, const NameIndex& stations, std::size_t index, ModelFiles& files) {
  section.allow_only({"name", "kind", "on", "servers", "visits", "service", "model", "select", "degree_alone",
                      "degree_per_customer", "shared_with"},
                     "a key of a station");
  Station station{stations.names()[index], service_of(section, files),
                  section.value("visits", parse_visits, 1), section.value("degree_alone", parse_usage, 0),
                  section.value("degree_per_customer", parse_usage, 0)};
  if (const Setting* shared = section.find("shared_with")) {
    std::set<std::size_t> seen = {index};
    for (const std::string& name : shared->texts()) {
      const std::size_t other = stations.place_of(name, *shared);
      if (seen.insert(other).second) station.sharers.push_back(other);
    }
  }
  return station;
}

/// Whether one letter is added, left out or replaced, or two are swapped. Names that differ in a digit or in
/// their first letter, as cpu0 and cpu1 or cpu and gpu do, are meant to differ.
bool is_slip_of(std::string_view one, std::string_view other) {
  const auto start = static_cast<std::size_t>(std::ranges::mismatch(one, other).in1 - one.begin());
  one.remove_prefix(start);
  other.remove_prefix(start);
  while (!one.empty() && !other.empty() && one.back() == other.back()) {
    one.remove_suffix(1);
    other.remove_suffix(1);
  }
  const bool is_swap = one.size() == 2 && other.size() == 2 && one[0] == other[1] && one[1] == other[0];
  const bool is_one_letter =
      std::max(one.size(), other.size()) == 1 && (start > 0 || one.size() != other.size());
  const auto has_digit = [](std::string_view part) {
    return part.find_first_of("0123456789") != std::string_view::npos;
  };
  return (is_swap || is_one_letter) && !has_digit(one) && !has_digit(other);
}

/// For the `on` of a station that is alone there. A slip in the name would give it a processor of its own.
void require_no_slip_in(const Setting& on, const std::map<std::string, std::size_t>& processors) {
  const std::string key = name_key(on.text());
  for (const auto& [name, place] : processors) {
    if (!is_slip_of(key, name)) continue;
    on.refuse(
        fmt::format("no other station is on '{}', but one is on '{}'; spell the two alike, or leave out on "
                    "to give this station a processor of its own",
                    one_line(on.text()), one_line(name)));
  }
}

/// A station without `on` has a processor of its own, which has the station's name.
void place_stations(std::span<const Section> sections, Network& network) {
  std::map<std::string, std::size_t> by_name;
  std::vector<std::size_t> places;
  std::set<std::size_t> counted_already;
  for (std::size_t k = 0; k < sections.size(); ++k) {
    const Section& section = sections[k];
    const Setting* const on = section.find("on");
    const Setting* const servers = section.find("servers");
    const bool queues = section.value("kind", parse_queues, true);
    if (!queues && (on != nullptr || servers != nullptr))
      (on != nullptr ? on : servers)
          ->refuse("a delay serves all its customers at once, and has no processor");
    const std::string name = on != nullptr ? on->text() : network.stations[k].name;
    if (on != nullptr && trim(name).empty()) on->refuse(R"(name a processor, as in on = "cpu")");
    const auto [known, is_new] = by_name.try_emplace(name_key(name), network.processors.size());
    if (is_new) network.processors.push_back({{}, queues ? 1 : Processor::no_waiting});
    Processor& processor = network.processors[places.emplace_back(known->second)];
    if (!is_new && (!queues || processor.servers == Processor::no_waiting))
      throw InputError(
          fmt::format("{}: '{}' is both a delay and a processor; rename one", section.where, one_line(name)));
    processor.stations.push_back(k);
    if (servers == nullptr) continue;
    const double count = section.value("servers", parse_servers, 1);
    if (!counted_already.insert(known->second).second && count != processor.servers)
      servers->refuse(
          fmt::format("an earlier station on '{}' gives it {}", one_line(name), processor.servers));
    processor.servers = count;
  }
  for (std::size_t k = 0; k < sections.size(); ++k) {
    // The customers of its own processor count in any case.
    std::erase_if(network.stations[k].sharers, [&](std::size_t other) { return places[other] == places[k]; });
    const Setting* const on = sections[k].find("on");
    if (on != nullptr && network.processors[places[k]].stations.size() == 1) require_no_slip_in(*on, by_name);
  }
}

void require_solvable(const NetworkFile& file, const Setting& customers) {
  const Network& network = file.network;
  const std::uint64_t in_all = std::reduce(file.populations.begin(), file.populations.end());
  const std::uint64_t most = std::min(most_customers_in_all, most_station_visits / network.stations.size());
  if (in_all > most) {
    customers.refuse(
        fmt::format("the numbers add up to over {}, the limit with {}; use a larger step, or times", most,
                    counted(network.stations.size(), "station")));
  }
  const auto varying = static_cast<std::uint64_t>(std::ranges::count_if(
      network.processors, [&](const Processor& one) { return network.depends_on_load(one); }));
  const std::uint64_t squares = std::inner_product(file.populations.begin(), file.populations.end(),
                                                   file.populations.begin(), std::uint64_t{0});
  if (varying > 1 && squares > most_joined_terms / (varying - 1)) {
    customers.refuse(
        fmt::format("the squares of the numbers add up to over {}, the limit when {} processors have "
                    "several servers or a degree_per_customer; use fewer or smaller numbers",
                    most_joined_terms / (varying - 1), varying));
  }
}

NameIndex names_of(std::span<const Section> stations) {
  NameIndex index;
  for (const Section& section : stations) {
    if (section.name != "station") {
      throw InputError(fmt::format("{}: there is no table [{}]; each station begins with [[station]]",
                                   section.where, one_line(section.name)));
    }
    const std::size_t number = index.names().size() + 1;
    if (number > most_stations)
      throw InputError(fmt::format("{}: a network has at most {} stations", section.where, most_stations));
    const Setting* const given = section.find("name");
    const std::string name = given != nullptr ? given->text() : fmt::format("station{}", number);
    if (!index.add(name))
      throw InputError(
          fmt::format("{}: another station is called '{}' too; rename one", section.where, one_line(name)));
  }
  return index;
}

Source read_network_source(const std::filesystem::path& path) {
  Source source{path, path};
  try {
    source.text = FileDescriptor::open(path, O_RDONLY).read_up_to(largest_network_file_bytes + 1);
  } catch (const std::system_error& error) {
    throw InputError(fmt::format("cannot read {}", error.what()));
  }
  if (source.text.size() > largest_network_file_bytes)
    throw InputError(path.native() + " is over 1 MiB, the limit for a network file");
  return source;
}

}  // namespace

NetworkFile read_network_file(const std::filesystem::path& path) {
  const std::vector<Section> sections = parse_sections(read_network_source(path));
  const Section& top = sections.front();
  const std::span stations = std::span(sections).subspan(1);
  const NameIndex names = names_of(stations);
  top.allow_only({"customers", "think", "iterations"}, "a top-level key of a network");
  const Setting* const customers = top.find("customers");
  if (customers == nullptr || stations.empty())
    throw InputError(top.where +
                     ": a network needs customers, such as customers = [1, 8], and then a [[station]]");
  if (customers->same_as) customers->refuse("cannot be same_as another setting");

  NetworkFile file;
  file.network.think_ns = top.value("think", parse_think_ns, 0);
  file.network.most_iterations = top.value("iterations", parse_iterations, file.network.most_iterations);
  ModelFiles models;
  for (std::size_t k = 0; k < stations.size(); ++k)
    file.network.stations.push_back(station_of(stations[k], names, k, models));
  place_stations(stations, file.network);
  for (const AxisValue& item :
       expand_axis(*customers, count_parameter("customers", 1, "").at_least(1).at_most(100'000), {}))
    file.populations.push_back(std::get<std::uint64_t>(item.value));
  // Each population is solved from one customer upwards, since its service times are its own.
  require_solvable(file, *customers);
  return file;
}

}  // namespace rib
