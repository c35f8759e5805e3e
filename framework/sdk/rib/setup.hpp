#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <rib/declaration.hpp>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace rib {

/// A workload is timed, or it disturbs another. A long one does one resumable step a call when interfering.
enum class Role { measured, interfering };

/// Throw it from `needs` or a constructor for a combination that cannot be measured. The point is shown as
/// skipped, with this reason. Any other exception refuses the experiment (`needs`) or fails the point.
class Skip : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What a workload's optional `static rib::Needs needs(const rib::Setup&)` returns. It is called for every
/// point while planning, so it must be quick and change nothing. Times need only be the right magnitude.
struct Needs {
  std::uint64_t memory_bytes = 0;
  std::uint64_t disk_bytes = 0;  ///< above 0, the workload gets a scratch folder
  double setup_ns = 0;           ///< the constructor
  double call_ns = 1000;         ///< one call of `run`, timed or not
  double interferences = 1;      ///< calls of `Meter::interfere` in one call of `run`
};

namespace detail {

/// What RIB's own trashers need to know of the command that runs them.
struct Harness {
  int layout_pool = -1;     ///< a file that the command's workers share, if there is one
  std::uint64_t stage = 0;  ///< tells the workloads of a point apart
  bool awake = false;       ///< an interferer is to keep the vector units in use
};

/// The harness's side of a Setup.
class Host {
 public:
  virtual ~Host() = default;
  virtual std::filesystem::path scratch() = 0;
  virtual std::optional<std::string> recall(std::string_view key) = 0;
  virtual void remember(std::string_view key, std::string_view value) = 0;
  virtual void warn(std::string_view flag) = 0;
  virtual std::optional<int> other_core() { return std::nullopt; }
  virtual Harness harness() { return {}; }
};

}  // namespace detail

/// Everything that a workload is given. Valid during the call of `needs` or the constructor only.
class Setup {
 public:
  Setup(const Declaration& declaration, std::span<const Value> values, Role role, std::uint64_t seed,
        detail::Host& host)
      : declaration_(declaration), values_(values), role_(role), seed_(seed), host_(host) {}

  [[nodiscard]] std::uint64_t bytes(std::string_view name) const { return get<std::uint64_t>(name); }
  [[nodiscard]] std::uint64_t count(std::string_view name) const { return get<std::uint64_t>(name); }
  [[nodiscard]] double number(std::string_view name) const { return get<double>(name); }
  [[nodiscard]] bool flag(std::string_view name) const { return get<bool>(name); }
  /// Text, or a choice as it was declared.
  [[nodiscard]] const std::string& text(std::string_view name) const { return get<std::string>(name); }
  /// Absolute, or empty when not given.
  [[nodiscard]] std::filesystem::path path(std::string_view name) const { return get<std::string>(name); }

  [[nodiscard]] Role role() const { return role_; }
  /// Differs between runs and between the workloads of a point; a `[baseline]` shares the measured one's.
  [[nodiscard]] std::uint64_t seed() const { return seed_; }
  /// In a constructor: an empty folder of this instance's own, which the harness removes whatever happens.
  /// In `needs`: the existing folder in which it will be made.
  [[nodiscard]] std::filesystem::path scratch() const { return host_.scratch(); }

  /// Text kept between runs on one machine, for a choice that must not vary, such as FFTW's plan.
  [[nodiscard]] std::optional<std::string> recall(std::string_view key) const { return host_.recall(key); }
  void remember(std::string_view key, std::string_view value) const { host_.remember(key, value); }

  /// In a constructor: the nearest allowed CPU on another core, for a thread of the workload's own.
  [[nodiscard]] std::optional<int> other_core() const { return host_.other_core(); }

  /// Adds a word, such as "no-huge-pages", to the point's `flags` column.
  void warn(std::string_view flag) const { host_.warn(flag); }

  /// For RIB's own trashers. Like all of `detail`, it may change.
  [[nodiscard]] detail::Harness harness() const { return host_.harness(); }

 private:
  template <class T>
  [[nodiscard]] const T& get(std::string_view name) const {
    for (std::size_t i = 0; i < values_.size(); ++i) {
      if (declaration_.parameters[i].name != name) continue;
      if (const T* value = std::get_if<T>(&values_[i])) return *value;
    }
    throw std::logic_error("the workload reads '" + std::string(name) +
                           "', but declares no parameter of that name and type");
  }

  const Declaration& declaration_;
  std::span<const Value> values_;
  Role role_;
  std::uint64_t seed_;
  detail::Host& host_;
};

}  // namespace rib
