// Calls functions of every kind, in rounds, and prints a checksum of all that it sees.
//
//   rib_watched KIND [ROUNDS]
//
// Without ROUNDS it goes on until there is a file or folder `done`. It writes how many there were to
// `rounds`.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

using Word = std::uint64_t;

namespace {
Word mixed(Word value) {
  for (int i = 0; i < 100; ++i) value = value * 31 + (value >> 7);
  return value;
}
}  // namespace

namespace kinds {

struct Large {
  std::array<Word, 6> words;
};

[[gnu::noipa]] Word on_stack(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h) {
  return mixed(a + 2 * b + 3 * c + 5 * d + 7 * e + 11 * f + 13 * g + 17 * h);
}
[[gnu::noipa]] double in_vectors(double a, double b, double c, double d, double e, double f, double g,
                                 double h, double i) {
  return a + 2 * b + 3 * c + 5 * d + 7 * e + 11 * f + 13 * g + 17 * h + 19 * i;
}
[[gnu::noipa]] long double extended(long double value) { return value * value + 1; }
[[gnu::noipa]] Large by_value(Large large) {
  for (Word& word : large.words) word = mixed(word);
  return large;
}
[[gnu::noipa]] std::pair<Word, Word> in_two_registers(Word value) { return {mixed(value), ~value}; }
[[gnu::noipa]] double variadic(int count, ...) {
  std::va_list arguments;
  va_start(arguments, count);
  double sum = 0;
  for (int i = 0; i < count; ++i) sum += va_arg(arguments, double);
  va_end(arguments);
  return sum;
}
[[gnu::noipa]] Word recursive(Word value, int depth) {
  return depth == 0 ? value : mixed(recursive(value + 1, depth - 1)) ^ value;
}
[[gnu::noipa]] Word in_threads(Word value) { return mixed(value); }
[[gnu::noipa]] Word throwing(Word value, bool throws) {
  if (throws) throw std::runtime_error(std::to_string(value));
  return mixed(value);
}
[[gnu::noipa]] Word jumping(Word value, std::jmp_buf* out) {
  if (out != nullptr) std::longjmp(*out, 1);
  return mixed(value);
}

}  // namespace kinds

namespace effects {

std::vector<Word> table(1 << 14);

[[gnu::noipa]] Word keeps_state(Word value) { return table[value % table.size()] += mixed(value); }
[[gnu::noipa]] void writes_file(int file, Word value) {
  if (write(file, &value, 1) != 1) std::abort();
}
[[gnu::noipa]] void writes_shared(Word* shared, Word value) { shared[value % 512] += mixed(value); }
[[gnu::noipa]] void buffers(Word value) { std::printf("%c\n", static_cast<char>('a' + value % 26)); }
[[gnu::noipa]] void signals(pid_t process) { kill(process, SIGUSR1); }

}  // namespace effects

extern "C" [[gnu::noipa]] Word never_called(Word value) { return mixed(value); }
extern "C" [[gnu::noipa]] Word plain(Word value) { return mixed(value); }
extern "C" [[gnu::noipa]] Word faults(Word* page, Word value) { return *page += value; }
[[gnu::noipa]] static Word local_only(Word value) { return mixed(value + 1); }

namespace {

[[gnu::noipa]] Word after_jump(Word value, bool jumps) {
  std::jmp_buf out;
  if (setjmp(out) != 0) return 7;
  return kinds::jumping(value, jumps ? &out : nullptr);
}

Word call_every_kind(Word round) {
  const auto real = static_cast<double>(round);
  Word sum = kinds::on_stack(round, 1, 2, 3, 4, 5, round + 6, round + 7) + local_only(round);
  sum += static_cast<Word>(kinds::in_vectors(real, 1, 2, 3, 4, 5, 6, real, real + 1) +
                           kinds::variadic(3, real, 2.0, 3.0));
  sum += static_cast<Word>(kinds::extended(static_cast<long double>(round % 1000)));
  sum += kinds::by_value({{round, 1, 2, 3, 4, sum}}).words[5] + kinds::recursive(round, 5);
  const auto [first, second] = kinds::in_two_registers(round);
  sum += first + 3 * second + after_jump(round, round % 16 == 0);
  try {
    sum += kinds::throwing(round, round % 16 == 1);
  } catch (const std::runtime_error& error) {
    sum += std::stoull(error.what());
  }
  return sum;
}

Word call_in_threads(Word round) {
  std::atomic<Word> sum = 0;
  std::array<std::thread, 3> threads;
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (Word i = 0; i < 2000; ++i) sum += kinds::in_threads(round + i);
    });
  }
  for (std::thread& thread : threads) thread.join();
  return sum;
}

volatile std::sig_atomic_t signals_seen = 0;

Word have_effects(Word round) {
  static const int file = open("written", O_WRONLY | O_CREAT | O_TRUNC, 0600);
  static Word* const shared = [] {
    for (const int signal : {SIGCHLD, SIGUSR1})
      std::signal(signal, [](int) { signals_seen = signals_seen + 1; });
    const int mapped = open("mapped", O_RDWR | O_CREAT | O_TRUNC, 0600);
    if (ftruncate(mapped, 4096) != 0) std::abort();
    return static_cast<Word*>(mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, mapped, 0));
  }();
  effects::writes_file(file, round);
  effects::writes_shared(shared, round);
  effects::buffers(round);
  effects::signals(getpid());
  return effects::keeps_state(round) + static_cast<Word>(signals_seen + waitpid(-1, nullptr, WNOHANG));
}

Word touch_new_page(Word round) {
  void* const page = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const Word sum = faults(static_cast<Word*>(page), round) + plain(round);
  munmap(page, 4096);
  return sum;
}

Word touch_new_pages_at_first(Word round) {
  Word old = 0;
  return round < 100 ? touch_new_page(round) : faults(&old, round);
}

/// The library is found through this program's own search path.
Word load_and_unload(Word round) {
  void* const library = dlopen("librib_watched_late.so", RTLD_NOW);
  if (library == nullptr) std::abort();
  auto* const function = reinterpret_cast<Word (*)(Word)>(dlsym(library, "loaded_late"));
  Word sum = 0;
  for (Word i = 0; i < 5000; ++i) sum += function(round + i);
  dlclose(library);
  return sum;
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, std::function<Word(Word)>> choices = {{"kinds", call_every_kind},
                                                                    {"threads", call_in_threads},
                                                                    {"effects", have_effects},
                                                                    {"late", load_and_unload},
                                                                    {"faults", touch_new_page},
                                                                    {"plain", plain},
                                                                    {"starting", touch_new_pages_at_first}};
  const std::function<Word(Word)>& work = choices.at(argv[1]);
  const bool is_counted = argc > 2;
  const Word wanted = is_counted ? std::stoull(argv[2]) : 0;
  alarm(200);
  Word sum = 0;
  Word round = 0;
  for (; is_counted ? round < wanted : access("done", F_OK) != 0; ++round) {
    sum = sum * 3 + work(round);
    if (!is_counted && round % 16 == 0) usleep(100);
  }
  std::ofstream("rounds") << round;
  std::printf("%llx\n", static_cast<unsigned long long>(sum));
  return 7;
}
