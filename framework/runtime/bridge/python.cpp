#include "runtime/bridge/python.hpp"

#include <dlfcn.h>

#include <cstdlib>

#include "base/embedded.hpp"
#include "base/errors.hpp"
#include "base/python_files.hpp"
#include "base/text.hpp"
#include "runtime/bridge/batching.hpp"

namespace rib {
std::span<const EmbeddedFile> python_sources();
}

namespace rib::bridge {
namespace {

struct PyObject;

template <class Signature>
Signature* python_function(const char* name) {
  void* const found = dlsym(RTLD_DEFAULT, name);
  if (found == nullptr) throw InputError(std::string("cannot run in this interpreter, which lacks ") + name);
  return reinterpret_cast<Signature*>(found);
}

/// Holds the interpreter's lock. It is free between samples, as while a program waits, so other threads get
/// their turns.
class Locked {
 public:
  Locked() : state_(take()) {}
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
  ~Locked() { release_(state_); }

 private:
  static int take() {
    static auto* const ensure = python_function<int()>("PyGILState_Ensure");
    release_ = release_ != nullptr ? release_ : python_function<void(int)>("PyGILState_Release");
    return ensure();
  }

  static inline void (*release_)(int) = nullptr;
  int state_;
};

/// The functions of python_file.py. What they return is never freed, since they are called only a few times.
PyObject* own_module = nullptr;
int (*python_task)() = nullptr;

template <class... Arguments>
PyObject* call_own(const char* name, const char* types, Arguments... arguments) {
  return python_function<PyObject*(PyObject*, const char*, const char*, ...)>("PyObject_CallMethod")(
      own_module, name, types, arguments...);
}

std::string text_of(PyObject* bytes) {
  char* begin = nullptr;
  ssize_t size = 0;
  if (bytes == nullptr ||
      python_function<int(PyObject*, char**, ssize_t*)>("PyBytes_AsStringAndSize")(bytes, &begin, &size) != 0)
    throw std::runtime_error("the interpreter could not describe its state");
  return {begin, static_cast<std::size_t>(size)};
}

std::string take_exception() {
  PyObject* kind = nullptr;
  PyObject* error = nullptr;
  PyObject* trace = nullptr;
  for (const char* const step : {"PyErr_Fetch", "PyErr_NormalizeException"})
    python_function<void(PyObject**, PyObject**, PyObject**)>(step)(&kind, &error, &trace);
  return text_of(
      call_own("describe", "OOO", kind, error,
               trace != nullptr ? trace : python_function<PyObject*(const char*, ...)>("Py_BuildValue")("")));
}

class PythonFunction : public Batching {
 public:
  PythonFunction(PyObject* function, Batches batches)
      : Batching(batches, largest_batch), function_(function) {}

 private:
  std::int64_t iterate(Meter& meter, std::int64_t count) override {
    const Locked locked;
    meter.interfere();
    // Read before the meter starts, so that a cold call does not pay for this object.
    auto* const call = call_;
    auto* const release = release_;
    PyObject* const function = function_;
    keep(call);
    keep(release);
    keep(function);
    meter.start();
    for (std::int64_t left = count; left > 0; --left) {
      PyObject* const result = call(function, nullptr);
      if (result == nullptr) throw std::runtime_error(take_exception());
      release(result);
    }
    meter.stop(static_cast<std::uint64_t>(count));
    return count;
  }

  PyObject* function_;
  PyObject* (*call_)(PyObject*,
                     PyObject*) = python_function<PyObject*(PyObject*, PyObject*)>("PyObject_CallObject");
  void (*release_)(PyObject*) = python_function<void(PyObject*)>("Py_DecRef");
};

/// The initialiser of a built-in module, which never returns. The interpreter has by then started as it
/// always does.
PyObject* run_python_task() {
  constexpr int whole_file = 257;
  const std::string source(embedded_text(python_sources(), "python_file.py"));
  PyObject* const code = python_function<PyObject*(const char*, const char*, int)>("Py_CompileString")(
      source.c_str(), "<rib>", whole_file);
  if (code != nullptr)
    own_module =
        python_function<PyObject*(const char*, PyObject*)>("PyImport_ExecCodeModule")("_rib_file", code);
  if (own_module == nullptr) return nullptr;  // the interpreter prints why
  void* const thread = python_function<void*()>("PyEval_SaveThread")();
  const int status = python_task();
  python_function<void(void*)>("PyEval_RestoreThread")(thread);
  python_function<void(int)>("Py_Exit")(status);  // which runs what the file has registered with atexit
  std::abort();
}

}  // namespace

void enter_python(int (*task)()) {
  python_task = task;
  python_function<int(const char*, PyObject* (*)())>("PyImport_AppendInittab")(python_entry, run_python_task);
}

std::vector<Offer> offers_of_python(const std::string& file) {
  const Locked locked;
  PyObject* const list = call_own(
      "load", "O", python_function<PyObject*(const char*)>("PyUnicode_DecodeFSDefault")(file.c_str()));
  if (list == nullptr) throw InputError("cannot be imported: " + take_exception());
  auto* const item = python_function<PyObject*(PyObject*, ssize_t)>("PySequence_GetItem");
  std::vector<Offer> offers;
  for (ssize_t i = 0; i < python_function<ssize_t(PyObject*)>("PySequence_Size")(list); ++i) {
    PyObject* const entry = item(list, i);
    offers.push_back({.name = text_of(item(entry, 0)),
                      .help = "A Python function",
                      .iterates = true,
                      .is_bridged = true,
                      .declare = [] { return Declaration(); },
                      .needs = [](const Setup& /*setup*/) { return Needs(); },
                      .create =
                          [refusal = text_of(item(entry, 1)), function = item(entry, 2)](
                              const Setup& /*setup*/, Batches batches) {
                            if (!refusal.empty()) throw std::runtime_error(refusal);
                            return Made{std::make_unique<PythonFunction>(function, batches)};
                          }});
  }
  if (offers.empty()) {
    throw InputError(
        "has no top-level function whose name begins with bench_. A whole program goes after rib sensitivity "
        "-- or rib ab --commands");
  }
  return offers;
}

std::vector<std::string> python_files() {
  if (own_module == nullptr) return {};
  const Locked locked;
  std::vector<std::string> files = split(text_of(call_own("imported_files", nullptr)), '\0');
  std::erase(files, "");
  return files;
}

}  // namespace rib::bridge
