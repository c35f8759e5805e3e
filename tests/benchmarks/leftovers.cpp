// Sends a signal to a study at a random moment, and looks for what it has damaged or left.
//
//   leftovers [SIGNALS]     300 by default

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <random>

#include "base/child.hpp"
#include "base/files.hpp"
#include "tests/benchmarks/benchmark.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

namespace fs = std::filesystem;

const std::vector<Words> studies = {
    {"bench", "f.c"},
    {"ab", "--against", "HEAD", "f.c"},
    {"ab", "--against", "HEAD", "--build", "cc -O2 -c f.c -Isdk -o f.o", "f.c"},
    {"ab", "--commands", "--shell", "setsid sleep 9 & seq 200000 >{scratch}/a; kill $!; wait",
     "seq 300000 | sort -T {scratch}"},
    {"explain", "f.c"},
    {"sensitivity", "f.c"},
    {"sensitivity", "--", "seq", "3000000"},
    {"predict", "f.c", "lzw"},
    {"run", "f.c", "files.toml"}};

/// Every build of it is a new one, and each of its processes starts another in a session of its own.
std::string source_for(int trial) {
  return fmt::format(R"(#include <rib/rib.h>
#include <unistd.h>
__attribute__((constructor)) static void start(void) {{ if (fork() == 0) for (setsid();;) pause(); }}
static void f(void) {{ for (volatile int i = 0; i < {}; ++i) {{}} }}
RIB_FUNCTION(f)
)",
                     1000 + trial);
}

/// Orphans come to this process, so they are its children.
std::size_t processes_left() {
  while (waitpid(-1, nullptr, WNOHANG) > 0) {
  }
  return children_of(getpid()).size();
}

std::size_t files_left(const Session& session) {
  std::size_t left = 0;
  for (const fs::path& folder : {session.path(), session.cache()}) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
      const std::string name = entry.path().filename();
      if (!name.starts_with("rib-scratch") && !name.starts_with(".rib-") && !name.ends_with(".part") &&
          entry.path().parent_path() != session.path("tmp"))
        continue;
      fmt::print("    left: {}\n", entry.path().native());
      ++left;
    }
  }
  return left;
}

bool leaves_nothing(int signals) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const Session session;
  fs::create_directory(session.path("tmp"));
  setenv("TMPDIR", session.path("tmp").c_str(), 1);
  fs::copy(source_folder() / "framework/sdk", session.path("sdk"), fs::copy_options::recursive);
  session.write("f.c", source_for(0));
  session.write("files.toml", "[measure]\nworkload = 'files'\nsize = '1MiB'\n");
  session.write("empty.toml", "[measure]\nworkload = 'empty'\n");
  session.shell("git init -q && git add . && git -c user.name=t -c user.email=t@localhost commit -qm one");
  // The conditions are measured once, so that they do not take up every trial.
  static_cast<void>(session.rows({"bench", "f.c", "--runs", "1", "-o", "s.db"}));

  std::mt19937 random(1);
  double wrong_ends = 0;
  double damaged = 0;
  double processes = 0;
  double files = 0;
  for (int trial = 1; trial <= signals; ++trial) {
    Words command = studies[static_cast<std::size_t>(trial) % studies.size()];
    command.insert(command.begin() + 1, {"-o", "s.db"});
    session.write("f.c", source_for(trial));
    const int signal = std::array{SIGKILL, SIGINT, SIGKILL, SIGTERM, SIGHUP}[random() % 5];
    const pid_t rib = session.start(command);
    // As many come early, among the builds, as later.
    usleep(static_cast<useconds_t>(
        std::exp(std::uniform_real_distribution(std::log(20e3), std::log(2e6))(random))));
    kill(rib, signal);
    if (const int status = Session::wait_for(rib); status != 128 + signal && status != 0) {
      fmt::print("    {}: status {} after signal {}\n", join(command, " "), status, signal);
      ++wrong_ends;
    }
    const bool is_whole = session.rib({"run", "empty.toml", "--runs", "1", "-o", "s.db"}).status == 0 &&
                          session.query("s.db", "PRAGMA quick_check") == "ok" &&
                          session.query("s.db", "PRAGMA foreign_key_check").empty();
    damaged += is_whole ? 0 : 1;
    processes += static_cast<double>(processes_left());
    files += static_cast<double>(files_left(session));
  }
  fmt::print("{} signals\n", signals);
  return all_met({at_most("commands that ended otherwise than by their signal", wrong_ends, 0),
                  at_most("damaged stores", damaged, 0),
                  at_most("processes left after the next command", processes, 0),
                  at_most("folders and files left", files, 0)});
}

}  // namespace
}  // namespace rib::test

int main(int argc, char** argv) {
  return rib::test::status_of([&] { return rib::test::leaves_nothing(argc > 1 ? std::stoi(argv[1]) : 300); });
}
