#include "study/explain/losses.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "base/text.hpp"

namespace rib::explain {
namespace {

/// Of the extra time. A call that holds less is part of its caller's path.
constexpr double least_path_share = 0.08;

using FunctionKey = std::pair<std::string, std::string>;

/// A hit, with the extra time that it stands for in its run. That is below 0 for a warm one.
struct Entry {
  std::size_t function = 0;  ///< the innermost
  const NamedHit* hit = nullptr;
  std::size_t run = 0;
  double ns = 0;
};

/// Adds up entries.
class Sum {
 public:
  void add(const Entry& entry) {
    by_run_.resize(std::max(by_run_.size(), entry.run + 1));
    by_run_[entry.run] += entry.ns;
  }
  void add(const Entry& entry, const Call& line) {
    add(entry);
    by_source_[line.source] += entry.ns;
  }
  [[nodiscard]] Estimate over(std::size_t runs) const {
    std::vector<double> values = by_run_;
    values.resize(runs);
    return arithmetic_estimate(values);
  }
  [[nodiscard]] std::string costliest_source() const {
    const auto top = std::ranges::max_element(by_source_, {}, [](const auto& one) { return one.second; });
    return top != by_source_.end() ? top->first : "";
  }

 private:
  std::vector<double> by_run_;
  std::map<std::string, double> by_source_;
};

/// Calls, with the mean loss of each and all below it. Node 0 stands above the outermost.
struct Tree {
  struct Node {
    std::size_t parent = 0;
    std::string_view name;
    double ns = 0;
    std::map<std::string_view, std::size_t> callees = {};
  };

  /// Returns the innermost node.
  std::size_t add(std::span<const std::string_view> names, double ns) {
    std::size_t node = 0;
    for (const std::string_view name : names) {
      const std::size_t callee = nodes[node].callees.try_emplace(name, nodes.size()).first->second;
      if (callee == nodes.size()) nodes.push_back({node, name});
      node = callee;
      nodes[node].ns += ns;
    }
    return node;
  }

  std::vector<Node> nodes = {Node()};
};

std::vector<std::string_view> stack_of(const NamedHit& hit, bool keeps_recursion) {
  std::vector<std::string_view> names;
  for (const Call* const call : hit.calls) {
    if (!keeps_recursion) names.erase(std::ranges::find(names, call->name), names.end());
    names.emplace_back(call->name);
  }
  if (hit.was_in_kernel) names.push_back(Losses::kernel_name);
  return names;
}

/// The innermost that the user can edit: it is in the subject's own file, and not from the system's headers.
const Call& own_call(const NamedHit& hit) {
  const Call* own = hit.calls.front();
  for (const Call* const call : hit.calls) {
    if (call->library == own->library && !call->source.starts_with("/usr/")) own = call;
  }
  return *own;
}

/// Returns the width that they take.
double add_boxes(const Tree& tree, std::size_t node, const Losses::Box& caller,
                 std::vector<Losses::Box>& boxes) {
  std::vector<const Tree::Node*> callees;
  double sum_ns = 0;
  for (const std::size_t callee : tree.nodes[node].callees | std::views::values) {
    if (tree.nodes[callee].ns <= 0) continue;
    callees.push_back(&tree.nodes[callee]);
    sum_ns += tree.nodes[callee].ns;
  }
  std::ranges::stable_sort(callees, std::greater(), &Tree::Node::ns);
  const double scale = caller.inclusive_ns / std::max(sum_ns, node == 0 ? sum_ns : tree.nodes[node].ns);
  Losses::Box box{.depth = node == 0 ? 0 : caller.depth + 1, .begin_ns = caller.begin_ns};
  for (const Tree::Node* const callee : callees) {
    box.name = callee->name;
    box.inclusive_ns = scale * callee->ns;
    const std::size_t place = boxes.size();
    boxes.push_back(box);
    const double taken_ns = add_boxes(tree, static_cast<std::size_t>(callee - tree.nodes.data()), box, boxes);
    boxes[place].own_ns = box.inclusive_ns - taken_ns;
    box.begin_ns += box.inclusive_ns;
  }
  return box.begin_ns - caller.begin_ns;
}

std::vector<Losses::Box> boxes_of(std::span<const Entry> entries, std::size_t runs, double total_ns) {
  Tree tree;
  for (const Entry& entry : entries)
    tree.add(stack_of(*entry.hit, true), entry.ns / static_cast<double>(runs));
  std::vector<Losses::Box> boxes;
  add_boxes(tree, 0, {.inclusive_ns = total_ns}, boxes);
  return boxes;
}

std::vector<Losses::Path> paths_of(std::span<const Entry> entries, std::size_t runs, double total_ns) {
  Tree tree;
  std::vector<std::size_t> ends;
  ends.reserve(entries.size());
  for (const Entry& entry : entries)
    ends.push_back(tree.add(stack_of(*entry.hit, false), entry.ns / static_cast<double>(runs)));
  // A caller comes before its callees.
  std::vector<double> claimed_ns(tree.nodes.size());  // by the paths at and below each
  std::vector<std::size_t> holders(tree.nodes.size());
  for (std::size_t node = holders.size() - 1; node > 0; --node) {
    const Tree::Node& call = tree.nodes[node];
    if (call.parent == 0 || call.ns - claimed_ns[node] >= least_path_share * total_ns) holders[node] = node;
    claimed_ns[call.parent] += holders[node] == node ? call.ns : claimed_ns[node];
  }
  for (std::size_t node = 1; node < holders.size(); ++node) {
    if (holders[node] != node) holders[node] = holders[tree.nodes[node].parent];
  }
  std::map<std::size_t, std::pair<Sum, Losses::Path>> held;
  std::set<std::string_view> own_names;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    auto& [sum, path] = held[holders[ends[i]]];
    const Call& own = own_call(*entries[i].hit);
    own_names.insert(own.name);
    sum.add(entries[i], own);
    path.holds.insert(entries[i].function);
  }
  std::vector<Losses::Path> paths;
  for (auto& [end, found] : held) {
    auto& [sum, path] = found;
    path.place = {.source = sum.costliest_source(), .extra_ns = sum.over(runs)};
    for (std::size_t node = end; node != 0; node = tree.nodes[node].parent)
      path.calls.emplace(path.calls.begin(), tree.nodes[node].name);
    for (std::size_t i = 0; i < path.calls.size(); ++i)
      path.last_own = own_names.contains(path.calls[i]) ? i : path.last_own;
    if (path.place.extra_ns.value >= 0.01 * total_ns) paths.push_back(std::move(path));
  }
  std::ranges::stable_sort(paths, std::greater(),
                           [](const Losses::Path& path) { return path.place.extra_ns.value; });
  return paths;
}

/// Also numbers the function of each entry.
std::vector<Losses::Function> functions_of(std::span<Entry> entries, std::size_t runs) {
  struct Sums {
    Sum own;
    Sum inclusive;
    Sum kernel;
    std::size_t number = 0;
  };
  std::map<FunctionKey, Sums> sums;
  std::map<const Call*, Sums*> by_call;
  for (const Entry& entry : entries) {
    std::set<Sums*> seen;
    Sums* last = nullptr;
    for (const Call* const call : entry.hit->calls) {
      if (!by_call.contains(call)) by_call[call] = &sums[{call->name, call->library}];
      last = by_call[call];
      if (seen.insert(last).second) last->inclusive.add(entry);
    }
    last->own.add(entry, *entry.hit->calls.back());
    if (entry.hit->was_in_kernel) last->kernel.add(entry);
  }
  std::vector<Losses::Function> functions;
  functions.reserve(sums.size());
  for (const auto& [key, sum] : sums) {
    functions.push_back({{.name = key.first,
                          .library = key.second,
                          .source = sum.own.costliest_source(),
                          .extra_ns = sum.own.over(runs)},
                         sum.inclusive.over(runs),
                         sum.kernel.over(runs).value});
  }
  std::ranges::stable_sort(functions, std::greater(),
                           [](const Losses::Function& one) { return one.place.extra_ns.value; });
  for (std::size_t i = 0; i < functions.size(); ++i)
    sums[{functions[i].place.name, functions[i].place.library}].number = i;
  for (Entry& entry : entries) entry.function = by_call[entry.hit->calls.back()]->number;
  return functions;
}

}  // namespace

std::vector<NamedHit> named_hits(const trace::Stacks& stacks, std::size_t phase, Names& names) {
  std::vector<NamedHit> hits;
  for (const trace::Hit& hit : stacks.hits) {
    if (hit.phase != phase) continue;
    NamedHit& named = hits.emplace_back(NamedHit{{}, hit.arm == 0, hit.was_in_kernel, hit.weight});
    for (const std::uint64_t address : stacks.frames_of(hit) | std::views::reverse) {
      for (const Call& call :
           names.calls_at({trace::file_with(stacks.files, address), address}, stacks.functions.at(address)))
        named.calls.push_back(&call);
    }
  }
  return hits;
}

Losses losses_of(std::span<const SampledRun> runs, double total_ns) {
  Losses losses;
  std::vector<Entry> entries;
  double sum_ns = 0;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (const NamedHit& hit : runs[run]) {
      sum_ns += entries.emplace_back(Entry{0, &hit, run, hit.is_slowed ? hit.ns : -hit.ns}).ns;
      losses.slowed_hits += hit.is_slowed ? 1 : 0;
    }
  }
  if (losses.slowed_hits < Losses::fewest_slowed_hits || sum_ns <= 0) return losses;
  for (Entry& entry : entries) entry.ns *= total_ns * static_cast<double>(runs.size()) / sum_ns;
  losses.functions = functions_of(entries, runs.size());
  losses.paths = paths_of(entries, runs.size(), total_ns);
  losses.boxes = boxes_of(entries, runs.size(), total_ns);
  return losses;
}

void add_extents(Losses& losses, const trace::Footprint& footprint, Names& names) {
  std::map<FunctionKey, std::size_t> numbers;
  for (const Losses::Function& function : losses.functions)
    numbers.emplace(FunctionKey(function.place.name, function.place.library), numbers.size());
  std::vector<std::vector<trace::Instruction>> code(numbers.size());
  for (const trace::Instruction& instruction : footprint.code) {
    const Site site{footprint.file_at(instruction.address), instruction.address};
    for (const Call& call : names.calls_at(site, instruction.function) | std::views::reverse) {
      const auto known = numbers.find({call.name, call.library});
      if (known == numbers.end()) continue;
      code[known->second].push_back(instruction);
      break;
    }
  }
  for (std::size_t i = 0; i < code.size(); ++i) losses.functions[i].place.extent = extent_of(code[i]);
  for (Losses::Path& path : losses.paths) {
    std::vector<trace::Instruction> held;
    for (const std::size_t function : path.holds)
      held.insert(held.end(), code[function].begin(), code[function].end());
    path.place.extent = extent_of(held);
  }
}

std::string folded_stacks(const Losses& losses, const std::string& root) {
  const auto frame = [](const std::string& name) { return replace_all(one_line(name), ";", ":"); };
  std::string text;
  std::vector<std::string> stack = {frame(root)};
  for (const Losses::Box& box : losses.boxes) {
    stack.resize(box.depth + 1);
    stack.push_back(frame(box.name));
    if (std::llround(box.own_ns) > 0)
      text += fmt::format("{} {}\n", join(stack, ";"), std::llround(box.own_ns));
  }
  return text;
}

}  // namespace rib::explain
