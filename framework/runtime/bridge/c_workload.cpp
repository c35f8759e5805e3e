#include "runtime/bridge/c_workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "runtime/bridge/batching.hpp"
#include "runtime/bridge/deferred_error.hpp"

namespace rib::bridge {
namespace {

std::string text_or_empty(const char* text) { return text != nullptr ? text : ""; }

template <class Error>
std::exception_ptr error_with(const char* reason) {
  return std::make_exception_ptr(Error(reason != nullptr ? reason : "the workload gave no reason"));
}

Parameter parameter_of(const rib_parameter& row) {
  const std::string help = text_or_empty(row.help);
  switch (row.type) {
    case rib_type_size:
      return size_parameter(row.name, row.count, help);
    case rib_type_count:
      return count_parameter(row.name, row.count, help);
    case rib_type_number:
      return number_parameter(row.name, row.number, help);
    case rib_type_flag:
      return flag_parameter(row.name, row.count != 0, help);
    case rib_type_choice:
      if (text_or_empty(row.text).empty())
        throw InputError(fmt::format("declares '{}' with nothing to choose from", row.name));
      return choice_parameter(row.name, split(row.text, '|'), help);
    case rib_type_text:
      return text_parameter(row.name, text_or_empty(row.text), help);
    case rib_type_input:
      return input_parameter(row.name, help);
    case rib_type_output:
      return output_parameter(row.name, help);
    default:
      throw InputError(
          fmt::format("declares '{}' with an unknown type; end the table with RIB_END", row.name));
  }
}

Declaration declaration_of(const rib_workload& workload) {
  Declaration declared;
  for (const rib_parameter* row = workload.parameters; row != nullptr && row->name != nullptr; ++row)
    declared.parameters.push_back(parameter_of(*row));
  for (const char* const* name = workload.phases; name != nullptr && *name != nullptr; ++name)
    declared.phases.emplace_back(*name);
  for (const char* const* name = workload.figures; name != nullptr && *name != nullptr; ++name)
    declared.figures.push_back({*name, ""});
  return declared;
}

class CSetup : public rib_setup {
 public:
  explicit CSetup(const Setup& setup) : rib_setup{}, setup_(setup) {
    seed = setup.seed();
    is_interfering = setup.role() == Role::interfering ? 1 : 0;
    count = [](rib_setup* c, const char* name) { return of(c).read(&Setup::count, name); };
    number = [](rib_setup* c, const char* name) { return of(c).read(&Setup::number, name); };
    flag = [](rib_setup* c, const char* name) { return of(c).read(&Setup::flag, name) ? 1 : 0; };
    text = [](rib_setup* c, const char* name) {
      const char* const value = of(c).error.guard([&] { return of(c).setup_.text(name).c_str(); });
      return value != nullptr ? value : "";
    };
    scratch = [](rib_setup* c) {
      of(c).error.guard([&] {
        if (of(c).scratch_.empty()) of(c).scratch_ = of(c).setup_.scratch();
      });
      // An empty path would put the workload's files into the root folder.
      return of(c).scratch_.empty() ? "/dev/null" : of(c).scratch_.c_str();
    };
    warn = [](rib_setup* c, const char* word) { of(c).error.guard([&] { of(c).setup_.warn(word); }); };
    skip = [](rib_setup* c, const char* reason) { of(c).error.keep(error_with<Skip>(reason)); };
    fail = [](rib_setup* c, const char* reason) { of(c).error.keep(error_with<std::runtime_error>(reason)); };
  }

  DeferredError error;

 private:
  static CSetup& of(rib_setup* c) { return *static_cast<CSetup*>(c); }

  template <class T>
  T read(T (Setup::*getter)(std::string_view) const, const char* name) {
    return error.guard([&] { return (setup_.*getter)(name); });
  }

  const Setup& setup_;
  std::string scratch_;
};

/// In one line with the tick, so that closing a segment finds its function there.
struct alignas(64) CMeter : rib_meter {
  CMeter() : rib_meter{} {
    open = [](rib_meter* c) { of(c).error.guard([&] { of(c).ledger->open(); }); };
    close = [](rib_meter* c, std::uint64_t now, std::uint64_t operations) {
      of(c).ledger->started = c->started;
      of(c).error.guard([&] { of(c).ledger->close(now, operations); });
    };
    interfere = [](rib_meter* c) { of(c).error.guard([&] { Meter(*of(c).ledger).interfere(); }); };
    phase = [](rib_meter* c, const char* name) {
      of(c).error.guard([&] { Meter(*of(c).ledger).phase(name); });
    };
    report = [](rib_meter* c, const char* figure, double value) {
      of(c).error.guard([&] { Meter(*of(c).ledger).report(figure, value); });
    };
    elapsed_ns = [](rib_meter* c) { return Meter(*of(c).ledger).elapsed_ns(); };
    fail = [](rib_meter* c, const char* reason) { of(c).error.keep(error_with<std::runtime_error>(reason)); };
  }

  static CMeter& of(rib_meter* c) { return *static_cast<CMeter*>(c); }

  detail::Ledger* ledger = nullptr;
  DeferredError error;
};

class CWorkload : public Batching {
 public:
  CWorkload(const rib_workload& workload, const Setup& setup, Batches batches)
      : Batching(workload.iterates != 0 ? batches : Batches(), largest_batch), workload_(workload) {
    CSetup given(setup);
    if (workload.create != nullptr) state_ = workload.create(&given);
    given.error.raise();
  }
  ~CWorkload() override {
    if (workload_.destroy != nullptr) workload_.destroy(state_);
  }

 private:
  std::int64_t iterate(Meter& meter, std::int64_t count) override {
    meter_.ledger = &meter.ledger();
    meter_.iterations = static_cast<std::uint64_t>(count);
    workload_.run(state_, &meter_);
    meter_.error.raise();
    return count;
  }

  const rib_workload& workload_;
  void* state_ = nullptr;
  CMeter meter_;
};

Needs needs_of(const rib_workload& workload, const Setup& setup) {
  const Needs usual;
  rib_needs needs{usual.memory_bytes, usual.disk_bytes, usual.setup_ns, usual.call_ns, usual.interferences};
  CSetup given(setup);
  if (workload.needs != nullptr) workload.needs(&given, &needs);
  given.error.raise();
  return {needs.memory_bytes, needs.disk_bytes, needs.setup_ns, needs.call_ns, needs.interferences};
}

}  // namespace

std::vector<Offer> offers_of_c(const rib_entry* latest) {
  std::vector<Offer> offers;
  for (const rib_entry* entry = latest; entry != nullptr; entry = entry->earlier) {
    if (entry->version != RIB_C_VERSION) throw InputError(std::string(rebuild_it));
    const rib_workload& workload = *entry->workload;
    if (workload.name == nullptr || workload.run == nullptr)
      throw InputError("has a rib_workload without a name or without run");
    offers.push_back({.name = workload.name,
                      .help = text_or_empty(workload.help),
                      .iterates = workload.iterates != 0,
                      .is_bridged = true,
                      .declare = [&workload] { return declaration_of(workload); },
                      .needs = [&workload](const Setup& setup) { return needs_of(workload, setup); },
                      .create =
                          [&workload](const Setup& setup, Batches batches) {
                            return Made{std::make_unique<CWorkload>(workload, setup, batches)};
                          }});
  }
  std::ranges::reverse(offers);
  return offers;
}

}  // namespace rib::bridge
