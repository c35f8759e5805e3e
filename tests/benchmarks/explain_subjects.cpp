// Workloads that each depend on one resource, or on two, so that the right explanation is known, and one that
// is made of such parts. A `size` multiplies their extent.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <memory>
#include <numeric>
#include <random>
#include <rib/workload.hpp>
#include <span>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

namespace {

constexpr std::size_t line = 64;
constexpr std::size_t page = 4096;
constexpr int return_byte = 0xc3;

/// A ring of pointers through the given offsets, in a random order.
class Ring {
 public:
  Ring(std::vector<std::size_t> offsets, std::uint64_t seed)
      : links_(offsets.size()),
        bytes_(offsets.back() + page),
        memory_(static_cast<char*>(
            mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    madvise(memory_, bytes_, MADV_NOHUGEPAGE);
    std::ranges::shuffle(offsets, std::mt19937_64(seed));
    for (std::size_t i = 0; i < links_; ++i)
      *reinterpret_cast<void**>(memory_ + offsets[i]) = memory_ + offsets[(i + 1) % links_];
    first_ = memory_ + offsets.front();
  }
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;
  ~Ring() { munmap(memory_, bytes_); }

  void operator()() const {
    const void* link = first_;
    for (std::size_t i = links_; i > 0; --i) link = *static_cast<const void* const volatile*>(link);
  }

 private:
  std::size_t links_;
  std::size_t bytes_;
  char* memory_;
  const void* first_ = nullptr;
};

std::vector<std::size_t> strided(std::size_t count, std::size_t stride) {
  std::vector<std::size_t> offsets(count);
  for (std::size_t i = 0; i < count; ++i) offsets[i] = i * stride;
  return offsets;
}

/// Many lines on few pages.
struct Data : Ring {
  Data(std::size_t size, std::uint64_t seed) : Ring(strided(256 * size, line), seed) {}
};

/// Many pages, which are all the kernel's one page of zeros. Each address depends on the load before it.
class Translations {
 public:
  Translations(std::size_t size, std::uint64_t /*seed*/)
      : pages_(16 * size),
        memory_(static_cast<char*>(
            mmap(nullptr, pages_ * stride, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    madvise(memory_, pages_ * stride, MADV_NOHUGEPAGE);
  }
  Translations(const Translations&) = delete;
  Translations& operator=(const Translations&) = delete;
  ~Translations() { munmap(memory_, pages_ * stride); }

  void operator()() const {
    const volatile char* at = memory_;
    for (std::size_t i = pages_; i > 0; --i) at += stride + static_cast<std::size_t>(*at);
  }

 private:
  static constexpr std::size_t stride = 67 * page;  // so that no two share a line of the page table
  std::size_t pages_;
  char* memory_;
};

/// 16 KiB without a branch, which a core runs more quickly than its last cache can deliver it.
template <int Copy>
[[gnu::noinline, gnu::used]] void straight() {
#if defined(__x86_64__)
  asm volatile(".rept 2048\n\tnopl %c0(%%rax,%%rax)\n\t.endr" : : "i"(return_byte << 16 | Copy));
#else
  asm volatile(".rept 4096\n\tmov x0, %0\n\t.endr" : : "i"(Copy) : "x0");
#endif
}

class Code {
 public:
  Code(std::size_t size, std::uint64_t /*seed*/) : size_(size) {}
  void operator()() const {
    straight<0>();
    if (size_ > 1) straight<1>();
    if (size_ > 2) straight<2>();
    if (size_ > 3) straight<3>();
  }
  /// Runs one byte of each page, so that the call depends on its lines and not on their translations.
  void prepare() const {
#if defined(__x86_64__)
    const std::array copies = {straight<0>, straight<1>, straight<2>, straight<3>};
    for (const auto copy : std::span(copies).first(size_)) {
      for (std::size_t at = 0; at <= 4 * page; at += page) {
        char* const start = reinterpret_cast<char*>(copy) + std::min(at, 4 * page - 8);
        reinterpret_cast<void (*)()>(std::memchr(start, return_byte, line))();
      }
    }
#endif
  }

 private:
  std::size_t size_;
};

/// The same random branches in every call, which a predictor learns. They read no data.
class Branches {
 public:
  Branches(std::size_t size, std::uint64_t seed) : count_(1024 * size), seed_(seed) {}
  void operator()() const {
    std::uint64_t state = seed_;
    for (std::size_t i = count_; i > 0; --i) {
      state = state * 6364136223846793005 + 1442695040888963407;
      if (state >> 63 != 0) asm volatile("nop");
    }
  }

 private:
  std::size_t count_;
  std::uint64_t seed_;
};

/// Wide arithmetic on registers alone.
class Vectors {
 public:
  Vectors(std::size_t size, std::uint64_t /*seed*/) : count_(1024 * size) {}
  void operator()() const {
    for (std::size_t i = count_; i > 0; --i) {
#if defined(__x86_64__)
      asm volatile("vxorps %%xmm0, %%xmm0, %%xmm0\n\t.rept 8\n\tvmulpd %%ymm0, %%ymm0, %%ymm1\n\t.endr"
                   :
                   :
                   : "xmm0", "xmm1");
#else
      asm volatile(".rept 8\n\tfmul v1.2d, v0.2d, v0.2d\n\t.endr" : : : "v1");
#endif
    }
#if defined(__x86_64__)
    asm volatile("vzeroupper");
#endif
  }

 private:
  std::size_t count_;
};

[[gnu::noinline, gnu::used]] void compact(std::size_t rounds) {
  std::uint64_t value = 3;
  for (; rounds > 0; --rounds) {
    value *= value;
    asm volatile("" : "+r"(value));
  }
}

/// Multiplications in a row, each in a line of its own.
template <int Count>
[[gnu::noinline, gnu::used]] void sprawling() {
  std::uint64_t value = 3;
#if defined(__x86_64__)
  asm volatile(".rept %c1\n\timul %0, %0\n\tjmp 1f\n\t.skip 311, 0xcc\n1:\n\t.endr"
               : "+r"(value)
               : "i"(Count));
#else
  asm volatile(".rept %c1\n\tmul %0, %0, %0\n\tb 1f\n\t.skip 312\n1:\n\t.endr" : "+r"(value) : "i"(Count));
#endif
}

/// Nothing but registers, so that there is nothing to find.
class Registers {
 public:
  Registers(std::size_t size, std::uint64_t /*seed*/) : rounds_(4096 * size) {}
  void operator()() const { compact(rounds_); }

 private:
  std::size_t rounds_;
};

template <class Part>
concept Prepares = requires(Part part) { part.prepare(); };

template <class First, class Second>
class Both {
 public:
  Both(std::size_t size, std::uint64_t seed) : first_(size, seed), second_(size, seed) {}
  void operator()() const {
    first_();
    rib::tick();  // its fences keep the two from overlapping
    second_();
  }
  void prepare() const
    requires Prepares<First>
  {
    first_.prepare();
  }

 private:
  First first_;
  Second second_;
};

template <class Part>
class Planted : public rib::Workload {
 public:
  static rib::Declaration declare() {
    return {.parameters = {rib::count_parameter("size", 1, "").at_least(1).at_most(4)}};
  }
  explicit Planted(const rib::Setup& setup) : part_(setup.count("size"), setup.seed()) {}

  void run(rib::Meter& meter) override {
    meter.interfere();
    rib::keep(*reinterpret_cast<const volatile char*>(&part_));  // or every part would depend on its members
    if constexpr (Prepares<Part>) part_.prepare();
    meter.start();
    part_();
    meter.stop();
  }

 private:
  Part part_;
};

struct Sprawl {
  Sprawl(std::size_t /*size*/, std::uint64_t /*seed*/) {}
  void operator()() const { sprawling<256>(); }
};

struct Text {
  Text(std::size_t /*size*/, std::uint64_t /*seed*/) {}
  void operator()() const {
    std::array<char, 96> text{};
    rib::keep(std::snprintf(text.data(), text.size(), "%s %d %8.3f %#lx", "sold", 1234, 56.789, 0xabcUL));
  }
};

struct Kernel {
  Kernel(std::size_t /*size*/, std::uint64_t /*seed*/) {}
  void operator()() const { rib::keep(getppid()); }
};

/// Its name tells the benchmark which part a row is about.
template <char Letter, class Part>
[[gnu::noipa]] void part(const void* state) {
  (*static_cast<const Part*>(state))();
  asm volatile("");  // or it would end in a jump, and leave the stack
}

/// One part after another, as in "d4 a1 b2". With `timers` it reports the ticks of each, under its letter.
class Parts : public rib::Workload {
 public:
  static rib::Declaration declare() {
    rib::Declaration declared{
        .parameters = {rib::text_parameter("parts", "d1", ""), rib::flag_parameter("timers", false, "")}};
    for (const char letter : std::string_view("abcdjkst"))
      declared.figures.push_back({std::string("part_") + letter, ""});
    return declared;
  }
  explicit Parts(const rib::Setup& setup) : has_timers_(setup.flag("timers")) {
    std::istringstream words(setup.text("parts"));
    char letter = 0;
    for (std::size_t size = 0; words >> letter >> size;) {
      add<'a', Registers>(letter, size, setup);
      add<'b', Branches>(letter, size, setup);
      add<'c', Code>(letter, size, setup);
      add<'d', Data>(letter, size, setup);
      add<'j', Sprawl>(letter, size, setup);
      add<'k', Kernel>(letter, size, setup);
      add<'s', Text>(letter, size, setup);
      add<'t', Translations>(letter, size, setup);
    }
  }

  void run(rib::Meter& meter) override {
    meter.interfere();
    std::array<rib::Ticks, 9> ticks{};
    for (const Step& step : steps_) rib::keep(*static_cast<const volatile char*>(step.state.get()));
    meter.start();
    if (has_timers_) {
      for (std::size_t i = 0; i < steps_.size(); ++i) {
        ticks[i] = rib::tick();
        steps_[i].call(steps_[i].state.get());
      }
      ticks[steps_.size()] = rib::tick();
    } else {
      for (const Step& step : steps_) step.call(step.state.get());
    }
    meter.stop();
    for (std::size_t i = 0; i < steps_.size() && has_timers_; ++i)
      meter.report(steps_[i].figure, static_cast<double>(ticks[i + 1] - ticks[i]));
  }

 private:
  struct Step {
    void (*call)(const void*);
    std::shared_ptr<const void> state;
    std::string figure;
  };

  template <char Letter, class Part>
  void add(char wanted, std::size_t size, const rib::Setup& setup) {
    if (wanted == Letter)
      steps_.push_back(
          {part<Letter, Part>, std::make_shared<Part>(size, setup.seed()), std::string("part_") + Letter});
  }

  bool has_timers_;
  std::vector<Step> steps_;
};

using DataAndBranches = Both<Data, Branches>;
using CodeAndTranslations = Both<Code, Translations>;
RIB_REGISTER(Planted<Data>, "data", "Depends on the data caches");
RIB_REGISTER(Planted<Code>, "code", "Depends on the instruction caches");
RIB_REGISTER(Planted<Translations>, "translations", "Depends on the TLBs");
RIB_REGISTER(Planted<Branches>, "branches", "Depends on the branch predictor");
RIB_REGISTER(Planted<Vectors>, "vector-units", "Depends on the vector units");
RIB_REGISTER(Planted<Registers>, "nothing", "Depends on none of them");
RIB_REGISTER(Parts, "parts", "Several of them in a row");
RIB_REGISTER(Planted<DataAndBranches>, "data+branches", "One after the other");
RIB_REGISTER(Planted<CodeAndTranslations>, "code+translations", "One after the other");

}  // namespace
