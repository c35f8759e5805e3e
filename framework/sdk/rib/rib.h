#pragma once

/* RIB's interface for C (C99 or later), and for any language that can call C. There is nothing to link. */

#include <rib/arch/native.h>
#include <stddef.h>

/* NOLINTBEGIN(modernize-*, misc-definitions-in-headers, readability-redundant-declaration): this is C */
#ifdef __cplusplus
extern "C" {
#endif

/* Raised with every change that would break a plug-in which is already built. RIB then refuses that. */
#define RIB_C_VERSION 1

/* Makes the compiler finish every write to the memory that `pointer` can reach. */
RIB_INLINE void rib_keep(const volatile void* pointer) { __asm__ volatile("" : : "r"(pointer) : "memory"); }

/* The stopwatch. Use it through the functions below, on the thread that called `run`. */
typedef struct rib_meter rib_meter;
struct rib_meter {
  uint64_t started;
  uint64_t iterations;
  void (*open)(rib_meter*);
  void (*close)(rib_meter*, uint64_t now, uint64_t operations);
  void (*interfere)(rib_meter*);
  void (*phase)(rib_meter*, const char* name);
  void (*report)(rib_meter*, const char* figure, double value);
  double (*elapsed_ns)(rib_meter*);
  void (*fail)(rib_meter*, const char* reason);
};

/* Marks where other work would get its turn. Call it while the meter is stopped. */
RIB_INLINE void rib_interfere(rib_meter* meter) { meter->interfere(meter); }
/* Opens a timed segment. The segments of a phase add up to its sample. */
RIB_INLINE void rib_start(rib_meter* meter) {
  meter->open(meter);
  rib_store_fenced_tick(&meter->started);
}
/* Closes the segment, which did this many operations. */
RIB_INLINE void rib_stop(rib_meter* meter, uint64_t operations) {
  const uint64_t now = rib_fenced_tick(); /* first, so that the call is not timed */
  meter->close(meter, now, operations);
}
/* Gives later segments and figures to a declared phase. A sample begins in the first. */
RIB_INLINE void rib_phase(rib_meter* meter, const char* name) { meter->phase(meter, name); }
/* Sets a declared figure for the current phase of this sample. */
RIB_INLINE void rib_report(rib_meter* meter, const char* figure, double value) {
  meter->report(meter, figure, value);
}
/* The closed segments of the current phase so far. */
RIB_INLINE double rib_elapsed_ns(rib_meter* meter) { return meter->elapsed_ns(meter); }
/* Fails the point once `run` has returned. */
RIB_INLINE void rib_fail(rib_meter* meter, const char* reason) { meter->fail(meter, reason); }

/* What a workload is given. It, and the text that it returns, last until the call that got it returns. */
typedef struct rib_setup rib_setup;
struct rib_setup {
  uint64_t seed; /* differs between runs */
  int is_interfering;
  uint64_t (*count)(rib_setup*, const char* name);
  double (*number)(rib_setup*, const char* name);
  int (*flag)(rib_setup*, const char* name);
  const char* (*text)(rib_setup*, const char* name);
  const char* (*scratch)(rib_setup*);
  void (*warn)(rib_setup*, const char* flag);
  void (*skip)(rib_setup*, const char* reason);
  void (*fail)(rib_setup*, const char* reason);
};

RIB_INLINE uint64_t rib_bytes(rib_setup* setup, const char* name) { return setup->count(setup, name); }
RIB_INLINE uint64_t rib_count(rib_setup* setup, const char* name) { return setup->count(setup, name); }
RIB_INLINE double rib_number(rib_setup* setup, const char* name) { return setup->number(setup, name); }
RIB_INLINE int rib_flag(rib_setup* setup, const char* name) { return setup->flag(setup, name); }
/* Text, a choice, or an absolute path. */
RIB_INLINE const char* rib_text(rib_setup* setup, const char* name) { return setup->text(setup, name); }
/* An empty folder that RIB removes. `needs` must give `disk_bytes`. */
RIB_INLINE const char* rib_scratch(rib_setup* setup) { return setup->scratch(setup); }
/* Adds a word to the point's flags. */
RIB_INLINE void rib_warn(rib_setup* setup, const char* flag) { setup->warn(setup, flag); }
/* These two end the point once the caller has returned. `destroy` is then not called. */
RIB_INLINE void rib_skip(rib_setup* setup, const char* reason) { setup->skip(setup, reason); }
RIB_INLINE void rib_fail_setup(rib_setup* setup, const char* reason) { setup->fail(setup, reason); }

enum rib_type {
  rib_type_size,
  rib_type_count,
  rib_type_number,
  rib_type_flag,
  rib_type_choice,
  rib_type_text,
  rib_type_input,
  rib_type_output
};

/* One row of a parameter table. Make it with the macros below, and end the table with RIB_END. */
typedef struct rib_parameter {
  const char* name;
  const char* help;
  int type;
  uint64_t count; /* one of these three is the default */
  double number;
  const char* text;
} rib_parameter;

/* clang-format off */
#define RIB_SIZE(name, bytes, help) {name, help, rib_type_size, bytes, 0, NULL}
#define RIB_COUNT(name, count, help) {name, help, rib_type_count, count, 0, NULL}
#define RIB_NUMBER(name, number, help) {name, help, rib_type_number, 0, number, NULL}
#define RIB_FLAG(name, flag, help) {name, help, rib_type_flag, flag, 0, NULL}
/* `choices` is like "first|second". The first is the default. */
#define RIB_CHOICE(name, choices, help) {name, help, rib_type_choice, 0, 0, choices}
#define RIB_TEXT(name, text, help) {name, help, rib_type_text, 0, 0, text}
#define RIB_INPUT(name, help) {name, help, rib_type_input, 0, 0, NULL}
#define RIB_OUTPUT(name, help) {name, help, rib_type_output, 0, 0, NULL}
#define RIB_END {NULL, NULL, 0, 0, 0, NULL}
/* clang-format on */

/* Rough amounts, for planning. */
typedef struct rib_needs {
  uint64_t memory_bytes;
  uint64_t disk_bytes;
  double setup_ns;
  double call_ns;
  double interferences;
} rib_needs;

/* Only `name` and `run` are required. */
typedef struct rib_workload {
  const char* name;
  const char* help;
  const rib_parameter* parameters;
  void* (*create)(rib_setup*);          /* untimed, once for each run; it returns the state */
  void (*run)(void* state, rib_meter*); /* one sample */
  void (*destroy)(void* state);
  void (*needs)(rib_setup*, rib_needs*); /* called while planning */
  const char* const* phases;             /* these two end with NULL */
  const char* const* figures;
  int iterates; /* `run` does its work `meter->iterations` times, so RIB may time it in batches */
} rib_workload;

typedef struct rib_entry {
  int version;
  const rib_workload* workload;
  const struct rib_entry* earlier;
} rib_entry;

/* Hidden, so that each plug-in has a list of its own. */
extern __attribute__((visibility("hidden"))) const rib_entry* rib_latest_entry;
__attribute__((weak)) const rib_entry* rib_latest_entry = NULL;

/* What RIB looks up in a plug-in. */
__attribute__((visibility("default"))) const rib_entry* rib_entries(void);
__attribute__((weak)) const rib_entry* rib_entries(void) { return rib_latest_entry; }

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, misc-definitions-in-headers, readability-redundant-declaration) */

/* Makes a variable of type rib_workload known. Write it outside any function. */
#define RIB_WORKLOAD(variable)                                          \
  __attribute__((constructor)) static void rib_enter_##variable(void) { \
    static rib_entry rib_own = {RIB_C_VERSION, &(variable), NULL};      \
    rib_own.earlier = rib_latest_entry;                                 \
    rib_latest_entry = &rib_own;                                        \
  }

/* Makes a function without arguments a workload of its name. It is called through a pointer that the
   compiler cannot follow, so neither the call nor the result is optimised away. */
#define RIB_FUNCTION(function)                                                                \
  static void rib_run_##function(void* rib_state __attribute__((unused)), rib_meter* rib_m) { \
    __typeof__(&(function)) rib_call = &(function);                                           \
    const uint64_t rib_all = rib_m->iterations;                                               \
    uint64_t rib_left = rib_all;                                                              \
    __asm__ volatile("" : "+r"(rib_call));                                                    \
    rib_interfere(rib_m);                                                                     \
    rib_start(rib_m);                                                                         \
    do {                                                                                      \
      rib_call();                                                                             \
    } while (--rib_left != 0);                                                                \
    rib_stop(rib_m, rib_all);                                                                 \
  }                                                                                           \
  static const rib_workload rib_workload_##function = {                                       \
      #function, "A C function", NULL, NULL, rib_run_##function, NULL, NULL, NULL, NULL, 1};  \
  RIB_WORKLOAD(rib_workload_##function)
