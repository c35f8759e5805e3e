#pragma once

// The macros that register benchmarks. A name holds a macro's arguments as they were typed or as they expand,
// just as the library's names do, so the depth at which each is turned into text matters.

#include <rib/google/program.hpp>

// Suites use these of the library's own helpers.
#define BENCHMARK_HAS_CXX11
#if __cplusplus >= 201703L
#define BENCHMARK_HAS_CXX17
#endif
#define BENCHMARK_EXPORT
#define BENCHMARK_OVERRIDE override
#define BENCHMARK_NOEXCEPT noexcept
#define BENCHMARK_UNUSED __attribute__((unused))
#define BENCHMARK_ALWAYS_INLINE __attribute__((always_inline))
#ifdef __clang__
#define BENCHMARK_DONT_OPTIMIZE __attribute__((optnone))
#else
#define BENCHMARK_DONT_OPTIMIZE __attribute__((optimize(0)))
#endif
#define BENCHMARK_UNREACHABLE() __builtin_unreachable()
#define BENCHMARK_BUILTIN_EXPECT(value, usual) __builtin_expect(value, usual)
#define BENCHMARK_DEPRECATED_MSG(text) __attribute__((deprecated(text)))
#define BENCHMARK_DISABLE_DEPRECATED_WARNING \
  _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wdeprecated-declarations\"")
#define BENCHMARK_RESTORE_DEPRECATED_WARNING _Pragma("GCC diagnostic pop")
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types
#define BENCHMARK_DISALLOW_COPY_AND_ASSIGN(Class) \
  Class(const Class&) = delete;                   \
  Class& operator=(const Class&) = delete

#define RIB_SUITE_JOIN(a, b, c) a##b##c
#define BENCHMARK_PRIVATE_CONCAT(a, b, c) RIB_SUITE_JOIN(a, b, c)
#define BENCHMARK_PRIVATE_CONCAT_NAME(Fixture, Method) Fixture##_##Method##_Benchmark
#define BENCHMARK_PRIVATE_UNIQUE_ID __COUNTER__
#define BENCHMARK_PRIVATE_NAME(...) BENCHMARK_PRIVATE_CONCAT(rib_family_, __COUNTER__, _)
#define BENCHMARK_PRIVATE_DECLARE(...) \
  static ::benchmark::Benchmark* BENCHMARK_PRIVATE_NAME(__VA_ARGS__) BENCHMARK_UNUSED

#define RIB_SUITE_FUNCTION(name, ...) \
  BENCHMARK_PRIVATE_DECLARE(_) =      \
      ::benchmark::internal::rib_suite_add(new ::benchmark::internal::FunctionBenchmark(name, __VA_ARGS__))

#define BENCHMARK(...) RIB_SUITE_FUNCTION(#__VA_ARGS__, __VA_ARGS__)
#define BENCHMARK_NAMED(function, name) RIB_SUITE_FUNCTION(#function "/" #name, function)
#define BENCHMARK_CAPTURE(function, name, ...) \
  RIB_SUITE_FUNCTION(#function "/" #name,      \
                     [](::benchmark::State& rib_state) { function(rib_state, __VA_ARGS__); })

#define BENCHMARK_TEMPLATE(function, ...) \
  RIB_SUITE_FUNCTION(#function "<" #__VA_ARGS__ ">", function<__VA_ARGS__>)
#define BENCHMARK_TEMPLATE1(function, a) RIB_SUITE_FUNCTION(#function "<" #a ">", function<a>)
#define BENCHMARK_TEMPLATE2(function, a, b) RIB_SUITE_FUNCTION(#function "<" #a "," #b ">", function<a, b>)
#define BENCHMARK_TEMPLATE1_CAPTURE(function, a, name, ...) BENCHMARK_CAPTURE(function<a>, name, __VA_ARGS__)
#define BENCHMARK_TEMPLATE2_CAPTURE(function, a, b, name, ...) \
  RIB_SUITE_FUNCTION(#function "<" #a "," #b ">/" #name,       \
                     [](::benchmark::State& rib_state) { function<a, b>(rib_state, __VA_ARGS__); })

#define BENCHMARK_WITH_ARG(function, a) BENCHMARK(function)->Arg(a)
#define BENCHMARK_WITH_ARG2(function, a, b) BENCHMARK(function)->Args({(a), (b)})
#define BENCHMARK_WITH_UNIT(function, unit) BENCHMARK(function)->Unit(unit)
#define BENCHMARK_RANGE(function, low, high) BENCHMARK(function)->Range(low, high)
#define BENCHMARK_RANGE2(function, low1, high1, low2, high2) \
  BENCHMARK(function)->RangePair(low1, high1, low2, high2)

// Each case of a fixture is a class, whose name a suite may use in a friend declaration.
#define RIB_SUITE_CLASS(Class, name, ...)             \
  class Class : public __VA_ARGS__ {                  \
   public:                                            \
    Class() { this->SetName(name); }                  \
                                                      \
   protected:                                         \
    void BenchmarkCase(::benchmark::State&) override; \
  };
#define BENCHMARK_PRIVATE_DECLARE_F(Fixture, Method) \
  RIB_SUITE_CLASS(Fixture##_##Method##_Benchmark, #Fixture "/" #Method, Fixture)
#define BENCHMARK_TEMPLATE_PRIVATE_DECLARE_F(Fixture, Method, ...)                        \
  RIB_SUITE_CLASS(Fixture##_##Method##_Benchmark, #Fixture "<" #__VA_ARGS__ ">/" #Method, \
                  Fixture<__VA_ARGS__>)
#define BENCHMARK_TEMPLATE2_PRIVATE_DECLARE_F(Fixture, Method, a, b) \
  RIB_SUITE_CLASS(Fixture##_##Method##_Benchmark, #Fixture "<" #a "," #b ">/" #Method, Fixture<a, b>)
#define BENCHMARK_PRIVATE_REGISTER_F(...) \
  BENCHMARK_PRIVATE_DECLARE(_) = ::benchmark::internal::rib_suite_add(new __VA_ARGS__())
#define RIB_SUITE_BODY(Fixture, Method) void BENCHMARK_PRIVATE_CONCAT_NAME(Fixture, Method)::BenchmarkCase

#define BENCHMARK_REGISTER_F(Fixture, Method) \
  BENCHMARK_PRIVATE_REGISTER_F(BENCHMARK_PRIVATE_CONCAT_NAME(Fixture, Method))
#define BENCHMARK_DEFINE_F(Fixture, Method) \
  BENCHMARK_PRIVATE_DECLARE_F(Fixture, Method) RIB_SUITE_BODY(Fixture, Method)
#define BENCHMARK_TEMPLATE_DEFINE_F(Fixture, Method, ...) \
  BENCHMARK_TEMPLATE_PRIVATE_DECLARE_F(Fixture, Method, __VA_ARGS__) RIB_SUITE_BODY(Fixture, Method)
#define BENCHMARK_TEMPLATE1_DEFINE_F(Fixture, Method, a) BENCHMARK_TEMPLATE_DEFINE_F(Fixture, Method, a)
#define BENCHMARK_TEMPLATE2_DEFINE_F(Fixture, Method, a, b) \
  BENCHMARK_TEMPLATE2_PRIVATE_DECLARE_F(Fixture, Method, a, b) RIB_SUITE_BODY(Fixture, Method)

#define BENCHMARK_F(Fixture, Method)           \
  BENCHMARK_PRIVATE_DECLARE_F(Fixture, Method) \
  BENCHMARK_REGISTER_F(Fixture, Method);       \
  RIB_SUITE_BODY(Fixture, Method)
#define BENCHMARK_TEMPLATE_F(Fixture, Method, ...)                   \
  BENCHMARK_TEMPLATE_PRIVATE_DECLARE_F(Fixture, Method, __VA_ARGS__) \
  BENCHMARK_REGISTER_F(Fixture, Method);                             \
  RIB_SUITE_BODY(Fixture, Method)
#define BENCHMARK_TEMPLATE1_F(Fixture, Method, a) BENCHMARK_TEMPLATE_F(Fixture, Method, a)
#define BENCHMARK_TEMPLATE2_F(Fixture, Method, a, b)           \
  BENCHMARK_TEMPLATE2_PRIVATE_DECLARE_F(Fixture, Method, a, b) \
  BENCHMARK_REGISTER_F(Fixture, Method);                       \
  RIB_SUITE_BODY(Fixture, Method)

#define RIB_SUITE_TEMPLATE(Fixture, Method) Fixture##_##Method##_BenchmarkTemplate
#define BENCHMARK_TEMPLATE_METHOD_F(Fixture, Method)                        \
  template <class... RibTypes>                                              \
  class RIB_SUITE_TEMPLATE(Fixture, Method) : public Fixture<RibTypes...> { \
   protected:                                                               \
    using Base = Fixture<RibTypes...>;                                      \
    void BenchmarkCase(::benchmark::State&) override;                       \
  };                                                                        \
  template <class... RibTypes>                                              \
  void RIB_SUITE_TEMPLATE(Fixture, Method)<RibTypes...>::BenchmarkCase
#define RIB_SUITE_INSTANCE(Fixture, Method, ...)                                    \
  BENCHMARK_PRIVATE_REGISTER_F(RIB_SUITE_TEMPLATE(Fixture, Method) < __VA_ARGS__ >) \
      ->Name(#Fixture "<" #__VA_ARGS__ ">/" #Method)
#define BENCHMARK_TEMPLATE_INSTANTIATE_F(Fixture, Method, ...) \
  RIB_SUITE_INSTANCE(Fixture, Method, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

// Old versions wanted no semicolon after it, so it does not end in half a declaration.
#define BENCHMARK_MAIN()                                                \
  int main(int argc, char** argv) {                                     \
    ::benchmark::Initialize(&argc, argv);                               \
    if (::benchmark::ReportUnrecognizedArguments(argc, argv)) return 1; \
    ::benchmark::RunSpecifiedBenchmarks();                              \
    return 0;                                                           \
  }
