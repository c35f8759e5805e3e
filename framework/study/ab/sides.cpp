#include "study/ab/sides.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/files.hpp"
#include "base/python_files.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "build/record.hpp"
#include "plan/axis.hpp"
#include "plan/secrets.hpp"
#include "runtime/baton.hpp"

namespace rib::ab {
namespace {

struct Given {
  const Parameter* parameter = nullptr;
  const Value* value = nullptr;
  Value shown;

  [[nodiscard]] std::string text() const { return format_value(*parameter, shown); }
  [[nodiscard]] bool is_default() const { return *value == parameter->default_value; }
};

std::optional<Given> find_given(const Stage& stage, const std::string& name) {
  const std::vector<Parameter>& parameters = stage.type->declaration.parameters;
  const auto found = std::ranges::find(parameters, name, &Parameter::name);
  if (found == parameters.end()) return std::nullopt;
  const auto index = static_cast<std::size_t>(found - parameters.begin());
  return Given{&*found, &stage.values[index], shown_value(stage, index)};
}

/// Two checkouts have one input in two places.
bool are_alike(const Given& a, const Given& b) {
  const auto is_path = [](const Given& one) { return one.parameter->type == Parameter::Type::input_path; };
  return *a.value == *b.value ||
         (is_path(a) && is_path(b) &&
          are_equal_files(std::get<std::string>(*a.value), std::get<std::string>(*b.value)));
}

bool is_swept(const Side& side, const std::string& name, const Given& one) {
  return std::ranges::any_of(side.points, [&](const Subject& point) {
    const std::optional<Given> given = find_given(point.stage, name);
    return given && *given->value != *one.value;
  });
}

std::vector<std::string> parameters_only_in(const Stage& own, const Stage& other) {
  std::vector<std::string> names;
  for (const Parameter& parameter : own.type->declaration.parameters) {
    if (!find_given(other, parameter.name)) names.push_back(parameter.name);
  }
  return names;
}

/// Adds the differences that someone may have meant. Those that nobody chose are refused.
void match_point(const Side& reference, const Side& other, std::size_t point,
                 std::set<std::string>& differences) {
  const auto refuse = [&](const std::string& what, const std::string& ours, const std::string& theirs,
                          const std::string& remedy) {
    throw InputError(
        one_line(fmt::format("the subjects' {} differ: {} has {}, and {} has {}; to match them, {}", what,
                             reference.typed, ours, other.typed, theirs, remedy)));
  };
  const Stage& ours = reference.points[point].stage;
  const Stage& theirs = other.points[point].stage;
  if (ours.type->phases() != theirs.type->phases()) {
    refuse("phases", join(ours.type->phases(), ", "), join(theirs.type->phases(), ", "),
           "declare the same phases in each, in the same order");
  }
  const std::string only_ours = join(parameters_only_in(ours, theirs), ", ");
  const std::string only_theirs = join(parameters_only_in(theirs, ours), ", ");
  if (!only_ours.empty() && !only_theirs.empty() && ours.type->name == theirs.type->name)
    refuse("parameters", only_ours, only_theirs,
           "declare the same names in each, and give their values with --set");
  if (!only_ours.empty()) differences.insert(fmt::format("only {} has {}", reference.label, only_ours));
  if (!only_theirs.empty()) differences.insert(fmt::format("only {} has {}", other.label, only_theirs));

  for (const Parameter& parameter : ours.type->declaration.parameters) {
    const std::string& name = parameter.name;
    const std::optional<Given> a = find_given(ours, name);
    const std::optional<Given> b = find_given(theirs, name);
    if (!b || are_alike(*a, *b) || (is_command(*ours.type) && name == "line")) continue;
    if ((a->is_default() && b->is_default()) || is_swept(reference, name, *a) || is_swept(other, name, *b))
      refuse("parameters", name + "=" + a->text(), name + "=" + b->text(),
             fmt::format("give both the same with --set {}=VALUE", name));
    differences.insert(
        fmt::format("{} is {} in {} and {} in {}", name, a->text(), reference.label, b->text(), other.label));
  }
}

Side read_side(const std::string& typed, const std::string& operand, std::span<const std::string> assignments,
               Request& request) {
  try {
    if (!is_whole_plugin(operand)) return {typed, typed, read_subjects(operand, assignments, request)};
    std::vector<std::string> names;
    for (const WorkloadType& type : workloads_of(operand, operand, request)) names.push_back(type.name);
    return {typed, typed, subjects_in(operand, names, assignments, request), names.size() > 1};
  } catch (const InputError& error) {
    const std::string cause = replace_all(error.what(), operand, typed);
    if (typed.find(' ') != std::string::npos && !std::filesystem::exists(file_part(operand)))
      throw InputError(cause + "\nTo compare command lines, give --commands");
    if (assignments.empty()) throw InputError(cause);
    read_side(typed, operand, {}, request);  // which throws if they are not the cause
    throw InputError(fmt::format(
        "{}: {}\n--set applies to every subject; to match them, declare the parameter in each, or "
        "give a subject its own values in an experiment file",
        one_line(typed), cause));
  }
}

/// Adds the points at which both sides have today's benchmark file.
void add_points(std::vector<Side>& sides, const std::vector<Side>& with_todays) {
  Side& reference = sides.front();
  reference.files.assign(reference.points.size(), "old");
  for (std::size_t i = 0; i < sides.size(); ++i)
    std::ranges::copy(with_todays[i].points, std::back_inserter(sides[i].points));
  reference.files.resize(reference.points.size(), "today's");
  reference.is_suite = true;
  for (std::size_t i = 0; i < reference.points.size(); ++i) {
    Subject& point = reference.points[i];
    if (point.distinction.empty()) point.distinction = " " + point.name;
    point.distinction += fmt::format(" ({} file)", reference.files[i]);
  }
}

bool is_one_code(const Side& one, const Side& other, const std::optional<OldCode>& old_code) {
  std::set<std::pair<const BuildRecord*, const BuildRecord*>> proven;
  return std::ranges::equal(one.points, other.points, [&](const Subject& a, const Subject& b) {
    const WorkloadType& ours = *a.stage.type;
    const WorkloadType& theirs = *b.stage.type;
    if (!ours.record || !theirs.record || ours.name != theirs.name || a.stage.values != b.stage.values ||
        a.cpus != b.cpus)
      return false;
    return !proven.emplace(ours.record.get(), theirs.record.get()).second ||
           (build::is_same_code(*ours.record, *theirs.record) &&
            !(old_code && build::may_load_more(*ours.record)));
  });
}

}  // namespace

std::string match(const Side& reference, const Side& other) {
  if (reference.points.size() != other.points.size()) {
    throw InputError(one_line(fmt::format(
        "the subjects' parameters differ: {} has {}, and {} has {}; to match them, give both one sweep, as "
        "in --set 'size=[4KiB,1MiB]'",
        reference.typed, counted(reference.points.size(), "point"), other.typed, other.points.size())));
  }
  std::set<std::string> differences;
  for (std::size_t point = 0; point < other.points.size(); ++point)
    match_point(reference, other, point, differences);
  if (differences.empty()) return "";
  return fmt::format(
      "The parameters differ: {}. To match them, declare the same in each, and give their values with --set.",
      join(std::vector(differences.begin(), differences.end()), "; "));
}

Sides::Sides(std::span<const std::string> operands, const std::optional<Against>& against,
             std::span<const std::string> assignments, Request& request, const std::string& filter) {
  if (against && operands.size() != 1)
    throw InputError("--against takes one file, which it compares with its earlier self");
  if (!against && operands.size() < 2)
    throw InputError("name the reference and at least one other subject, or one file and --against REV");
  if (operands.size() > Baton::most_processes)
    throw InputError(fmt::format("at most {} subjects can take turns", Baton::most_processes));
  if (against) {
    const std::filesystem::path file = file_part(operands.front());
    if (!against->build && !std::filesystem::is_regular_file(file))
      throw InputError(
          fmt::format("--against: there is no file '{}'; if it must be built, give --build 'LINE'",
                      one_line(file.native())));
    old_code_.emplace(*against, nearest_existing(std::filesystem::absolute(file).parent_path()));
  }
  for (const std::string& operand : operands)
    all_.push_back(read_side(operand, operand, assignments, request));
  const std::optional<Side> second = against ? read_old_sides(assignments, request) : std::nullopt;
  const auto pair = [&](bool may_be_empty) {
    if (filter.empty() && std::ranges::none_of(all_, &Side::is_suite)) return;
    const std::vector<std::string> chosen = pair_by_name(filter);
    if (!all_.front().points.empty() || may_be_empty) return;
    throw InputError(one_line(fmt::format(
        "the subjects have no name in common; pick one of each, as in FILE:NAME, from {}", some_of(chosen))));
  };
  std::vector<Side> with_todays = second ? std::vector{*second, all_.back()} : std::vector<Side>();
  pair(second.has_value());
  if (second) {
    std::swap(all_, with_todays);
    added_.clear();
    pair(!with_todays.front().points.empty());
    std::swap(all_, with_todays);
    add_points(all_, with_todays);
  }

  std::set<std::string> names;
  for (const Side& side : all_) names.insert(side.points.front().name);
  for (Side& side : all_) {
    if (names.size() == all_.size() && !against) side.label = side.points.front().name;
  }
  for (const Side& side : all_) mismatches_.push_back(match(all_.front(), side));
}

// Today's file on both sides would hide a loss in the file itself, and a lighter benchmark than the old one
// would hide a loss in the code. So where both have changed, both are measured.
std::optional<Side> Sides::read_old_sides(std::span<const std::string> assignments, Request& request) {
  const std::string operand = all_.back().typed;
  const std::string file = file_part(operand);
  const auto read = [&](const std::filesystem::path& in_copy, bool is_reference) {
    Side side;
    old_code_->check(
        [&] {
          side = read_side(fmt::format("{} as of {}", operand, old_code_->name()),
                           in_copy.native() + operand.substr(file.size()), assignments, request);
          return side.points;
        },
        is_reference);
    return side;
  };
  const std::filesystem::path old = old_code_->old_version(file);
  const std::filesystem::path todays = old_code_->add_todays(file, old);
  all_.insert(all_.begin(), read(old.empty() ? todays : old, true));
  if (old.empty()) on_file_ = fmt::format("The old side is today's {}, built against the old code.", file);
  if (old.empty() || todays.empty()) return std::nullopt;
  try {
    Side second = read(todays, false);
    if (is_one_code(second, all_.front(), old_code_)) return std::nullopt;
    on_file_ = fmt::format("{} itself has changed", file);
    if (is_one_code(second, all_.back(), old_code_)) {
      on_file_ += ", and is compared with its old version.";
      return std::nullopt;
    }
    on_file_ += ", so the old code is measured both with the old file and with today's.";
    return second;
  } catch (const InputError&) {
    on_file_ = fmt::format(
        "Today's {} does not build against the old code alone, so the old side has the old file, which may "
        "do other work.",
        file);
    return std::nullopt;
  }
}

std::vector<std::string> Sides::pair_by_name(const std::string& filter) {
  std::vector<std::string> names;  // the reference's come first
  std::vector<std::map<std::string, std::vector<Subject>>> named(all_.size());
  std::map<std::string, std::size_t> holders;
  for (std::size_t i = 0; i < all_.size(); ++i) {
    for (Subject& point : std::exchange(all_[i].points, {})) {
      const std::string& name = point.stage.type->name;
      if (!named[i].contains(name) && ++holders[name] == 1) names.push_back(name);
      named[i][name].push_back(std::move(point));
    }
  }
  std::vector<std::string> chosen;
  std::ranges::copy_if(names, std::back_inserter(chosen), parse_option_filter(filter));
  if (chosen.empty()) refuse_filter(filter, names);
  const auto lone = std::ranges::stable_partition(
      chosen, [&](const std::string& name) { return holders[name] == all_.size(); });
  const std::span paired(chosen.begin(), lone.begin());
  for (const std::string& name : lone) (named.front().contains(name) ? missing_ : added_).push_back(name);
  for (std::size_t i = 0; i < all_.size(); ++i) {
    for (const std::string& name : paired) {
      for (Subject& point : named[i].at(name)) {
        if (paired.size() > 1 && all_[i].is_suite) point.distinction.insert(0, " " + name);
        all_[i].points.push_back(std::move(point));
      }
    }
  }
  return chosen;
}

Sides::Sides(std::span<const std::string> lines, const std::optional<Against>& against,
             const ProgramOptions& options, Request& request) {
  if (against && lines.size() != 1)
    throw InputError("with --against, --commands takes one line in quotes, which runs in each tree");
  if (!against && lines.size() < 2)
    throw InputError("--commands takes the reference's line and at least one other, each in quotes");
  if (lines.size() > Baton::most_processes)
    throw InputError(fmt::format("at most {} subjects can take turns", Baton::most_processes));
  for (const std::string& line : lines)
    all_.push_back({hide_secrets(line), fmt::format("`{}`", one_line(hide_secrets(line))),
                    read_program(line, options, request)});
  if (against) {
    old_code_.emplace(*against, std::filesystem::current_path());
    Side& old = *all_.insert(all_.begin(), Side(all_.front()));
    old.typed += " as of " + against->revision;
    old.label += " as of " + one_line(against->revision);
    old_commands_.emplace_back(*old.points.front().stage.type).folder = old_code_->folder();
    for (Subject& point : old.points) point.stage.type = &old_commands_.back();
    old_code_->check([&] { return old.points; });
  }
  for (const Side& side : all_) mismatches_.push_back(match(all_.front(), side));
}

Subject::Kind Sides::kind() const {
  const Subject::Kind first = kind_of(all_.front().points);
  if (std::ranges::any_of(all_, [&](const Side& side) { return kind_of(side.points) != first; }))
    throw InputError("a command can be compared only with other commands");
  return first;
}

bool Sides::are_same_code() const {
  // What two equal Python files import or open, only the runs show.
  const auto is_one_file = [](const Subject& one, const Subject& other) {
    const WorkloadType& type = *one.stage.type;
    return is_python(type.plugin) && type.record->file_hash == other.stage.type->record->file_hash &&
           type.name == other.stage.type->name;
  };
  return std::ranges::all_of(all_, [&](const Side& side) {
    return is_one_code(all_.front(), side, old_code_) ||
           (old_code_ && std::ranges::equal(all_.front().points, side.points, is_one_file));
  });
}

void Sides::check_runs() {
  if (old_code_) old_code_->check_runs(all_.front().points, all_.back().points);
}

std::vector<std::string> Sides::caveats(bool is_same_code) const {
  std::vector<std::string> sentences;
  if (!missing_.empty())
    sentences.push_back(
        one_line(fmt::format("Not compared, since a subject lacks them: {}.", some_of(missing_))));
  if (!added_.empty())
    sentences.push_back(
        one_line(fmt::format("Not compared, since the reference lacks them: {}.", some_of(added_))));
  std::ranges::copy_if(mismatches_, std::back_inserter(sentences),
                       [](const std::string& one) { return !one.empty(); });
  if (!on_file_.empty()) sentences.push_back(one_line(on_file_));
  if (old_code_)
    std::ranges::copy(old_code_->limits(is_same_code || is_one_code(all_.front(), all_.back(), old_code_)),
                      std::back_inserter(sentences));
  return sentences;
}

}  // namespace rib::ab
