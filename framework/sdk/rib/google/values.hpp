#pragma once

// The plain types and helpers of Google Benchmark's interface.

#include <cstdint>
#include <map>
#include <string>
#include <type_traits>
#include <vector>

namespace benchmark {

using IterationCount = std::int64_t;
using ComplexityN = std::int64_t;

enum TimeUnit { kNanosecond, kMicrosecond, kMillisecond, kSecond };
enum BigO { oNone, o1, oN, oNSquared, oNCubed, oLogN, oNLogN, oAuto, oLambda };
enum StatisticUnit { kTime, kPercentage };

using BigOFunc = double(ComplexityN);
using StatisticsFunc = double(const std::vector<double>&);

inline const char* GetTimeUnitString(TimeUnit unit) {
  return unit == kSecond ? "s" : unit == kMillisecond ? "ms" : unit == kMicrosecond ? "us" : "ns";
}
/// How many of the unit make a second.
inline double GetTimeUnitMultiplier(TimeUnit unit) {
  return unit == kSecond ? 1 : unit == kMillisecond ? 1e3 : unit == kMicrosecond ? 1e6 : 1e9;
}

class Counter {
 public:
  enum Flags {
    kDefaults = 0,
    kIsRate = 1,
    kAvgThreads = 2,
    kIsIterationInvariant = 4,
    kAvgIterations = 8,
    kInvert = 16,
    kAvgThreadsRate = kAvgThreads | kIsRate,
    kIsIterationInvariantRate = kIsIterationInvariant | kIsRate,
    kAvgIterationsRate = kAvgIterations | kIsRate
  };
  enum OneK { kIs1000 = 1000, kIs1024 = 1024 };

  Counter(double amount = 0, Flags kind = kDefaults, OneK thousand = kIs1000)
      : value(amount), flags(kind), oneK(thousand) {}

  operator double&() { return value; }
  operator const double&() const { return value; }

  double value;
  Flags flags;
  OneK oneK;
};

constexpr Counter::Flags operator|(Counter::Flags a, Counter::Flags b) {
  return static_cast<Counter::Flags>(static_cast<int>(a) | static_cast<int>(b));
}

using UserCounters = std::map<std::string, Counter>;

/// Both ends, and between them zero and each power of `multiplier` of either sign.
inline std::vector<std::int64_t> CreateRange(std::int64_t low, std::int64_t high, int multiplier) {
  std::vector<std::int64_t> marks(1, 0);
  for (std::int64_t power = 1; multiplier > 1; power *= multiplier) {
    marks.insert(marks.begin(), -power);
    marks.push_back(power);
    if (power > INT64_MAX / multiplier) break;
  }
  std::vector<std::int64_t> values(1, low);
  for (const std::int64_t mark : marks) {
    if (low < mark && mark < high) values.push_back(mark);
  }
  if (high != low) values.push_back(high);
  return values;
}

inline std::vector<std::int64_t> CreateDenseRange(std::int64_t first, std::int64_t last, int step) {
  std::vector<std::int64_t> values;
  for (std::int64_t value = first; value <= last; value += step) {
    values.push_back(value);
    if (step <= 0 || last - value < step) break;
  }
  return values;
}

namespace internal {

inline void UseCharPointer(const volatile char* pointer) { __asm__ volatile("" : : "r"(pointer) : "memory"); }

/// GCC would copy a larger value to try it in a register.
template <class T>
using FitsRegister =
    std::integral_constant<bool, std::is_trivially_copyable<T>::value && sizeof(T) <= sizeof(void*)>;

template <class T>
__attribute__((always_inline)) inline void read_opaquely(const T& value, std::true_type /*fits*/) {
  __asm__ volatile("" : : "r,m"(value) : "memory");
}
template <class T>
__attribute__((always_inline)) inline void read_opaquely(const T& value, std::false_type /*fits*/) {
  __asm__ volatile("" : : "m"(value) : "memory");
}
template <class T>
__attribute__((always_inline)) inline void change_opaquely(T& value, std::true_type /*fits*/) {
#ifdef __clang__  // it always takes the first alternative, where GCC may fail to find a register for it
  __asm__ volatile("" : "+r,m"(value) : : "memory");
#else
  __asm__ volatile("" : "+m,r"(value) : : "memory");
#endif
}
template <class T>
__attribute__((always_inline)) inline void change_opaquely(T& value, std::false_type /*fits*/) {
  __asm__ volatile("" : "+m"(value) : : "memory");
}

}  // namespace internal

template <class T>
__attribute__((always_inline)) inline void DoNotOptimize(const T& value) {
  internal::read_opaquely(value, internal::FitsRegister<T>());
}
template <class T>
__attribute__((always_inline)) inline void DoNotOptimize(T& value) {
  internal::change_opaquely(value, internal::FitsRegister<T>());
}
template <class T,
          class = typename std::enable_if<!std::is_reference<T>::value && !std::is_const<T>::value>::type>
__attribute__((always_inline)) inline void DoNotOptimize(T&& value) {
  internal::change_opaquely(value, internal::FitsRegister<T>());
}

__attribute__((always_inline)) inline void ClobberMemory() { __asm__ volatile("" : : : "memory"); }

}  // namespace benchmark
