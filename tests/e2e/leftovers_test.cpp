// Whatever ends a command, no process or folder of it stays.

#include <csignal>

#include "base/files.hpp"
#include "base/text.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

namespace fs = std::filesystem;

const std::string empty_function = "#include <rib/rib.h>\nstatic void f(void) {}\nRIB_FUNCTION(f)\n";

/// Of the processes whose ids are the lines of a file.
bool is_any_alive(const fs::path& list) {
  return std::ranges::any_of(split(read_file(list), '\n'),
                             [](const std::string& id) { return fs::exists("/proc/" + id); });
}

bool has_scratch(const fs::path& folder) {
  return std::ranges::any_of(entries_of(folder), [](const fs::path& one) {
    return one.filename().native().starts_with("rib-scratch");
  });
}

TEST_CASE("what a plug-in starts ends with its run, and with a killed rib, even in a session of its own") {
  const Session session;
  session.write("f.c", R"(#include <rib/rib.h>
#include <stdio.h>
#include <unistd.h>
__attribute__((constructor)) static void start(void) {
  const int child = fork();
  if (child == 0) for (setsid();;) pause();
  while (getsid(child) != child) {}
  FILE* list = fopen("started", "a");
  fprintf(list, "%d\n", child);
  fclose(list);
}
static void f(void) {
  if (access("hang", F_OK) == 0) for (fclose(fopen("hangs", "w"));;) pause();
}
RIB_FUNCTION(f)
)");
  REQUIRE(session.rib({"run", "f.c", "--runs", "2", "-o", "s.db"}).status == 0);
  CHECK(split(read_file(session.path("started")), '\n').size() >= 3);
  CHECK(!is_any_alive(session.path("started")));

  session.write("hang", "");
  const pid_t rib = session.start({"run", "f.c", "-o", "s.db"});
  wait_until([&] { return session.has("hangs"); });
  CHECK(is_any_alive(session.path("started")));
  kill(rib, SIGKILL);
  Session::wait_for(rib);
  CHECK_NOTHROW(wait_until([&] { return !is_any_alive(session.path("started")); }));
}

TEST_CASE("a signal during the builds of ab leaves no builder and no copy of the repository") {
  const int signal = GENERATE(SIGTERM, SIGKILL);
  const Session session;
  session.write("f.c", empty_function);
  session.shell("git init -q && git add . && git -c user.name=t -c user.email=t@localhost commit -qm one");
  const pid_t rib = session.start({"ab", "--against", "HEAD", "f.c", "--build",
                                   "trap '' TERM; mkdir -p a/b; chmod 500 a; sleep 600 & echo $! >" +
                                       session.path("builder").native() + "; wait"});
  wait_until([&] { return !read_setting(session.path("builder")).value_or("").empty(); });
  CHECK(has_scratch(session.cache()));
  kill(rib, signal);
  CHECK(Session::wait_for(rib) == 128 + signal);
  CHECK_NOTHROW(
      wait_until([&] { return !is_any_alive(session.path("builder")) && !has_scratch(session.cache()); }));
}

TEST_CASE("the cache is repaired, keeps to its bound, and is named when it is at fault") {
  const Session session;
  session.write("f.c", empty_function);
  const Words list = {"bench", "f.c", "--list"};
  REQUIRE(session.rib(list).status == 0);
  session.shell("cd " + session.cache().native() + R"(/sdk-* && : >rib/rib.h && for name in older old; do
    mkdir built/$name && truncate -s 700M built/$name/unit.o; done && touch -d yesterday built/older && ln -s "$PWD" "$OLDPWD/sdk")");
  CHECK(session.rib(list).out == "f\n");
  CHECK(session.has("sdk/built/old"));
  CHECK(!session.has("sdk/built/older"));
  CHECK(!has_scratch(session.cache()));

  CHECK_THAT(session.rib(list, {"XDG_CACHE_HOME=" + session.path("f.c").native()}).err,
             Says("Not a directory; set XDG_CACHE_HOME"));
  session.write("cc",
                "#!/bin/sh\necho 'fatal error: error writing to x.s: No space left on device' >&2\nexit 1\n");
  session.shell("chmod +x cc");
  CHECK_THAT(session.rib(list, {"CC=" + session.path("cc").native()}).err,
             Says("disk ran full") && !Says("did not compile"));
}

TEST_CASE("suites and commands run on a kernel that lacks the rarer files of /proc") {
  const Session session;
  session.write("lack.c", R"(#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
static int lacks(const char* path) {
  return (strstr(path, "/pagemap") || strstr(path, "/ns_last_pid") || strstr(path, "/children")) && (errno = ENOENT);
}
int access(const char* path, int mode) { return lacks(path) ? -1 : syscall(SYS_faccessat, AT_FDCWD, path, mode); }
int opened(const char* path, int flags, int mode) __asm__("open");
int opened(const char* path, int flags, int mode) { return lacks(path) ? -1 : syscall(SYS_openat, AT_FDCWD, path, flags, mode); }
)");
  session.shell("cc -shared -fPIC lack.c -o lack.so");
  const Words lacking = {"LD_PRELOAD=" + session.path("lack.so").native()};
  const std::string suite = build_folder() / "tests/rib_suite_2000.so:planted/4/manual_time";
  CHECK(std::stod(session.rows({"run", suite, "--runs", "1"}, lacking).at(0).at("ns")) ==
        Approx(8000).epsilon(0.01));
  session.write("e.toml",
                "runs = 1\n[measure]\nworkload = 'command'\nshell = true\nline = 'setsid sleep 600 & echo $! "
                ">>started'\n");
  CHECK_THAT(session.rows({"run", "e.toml"}, lacking).at(0).at("flags"), Says("left-running"));
  CHECK(!is_any_alive(session.path("started")));
}

}  // namespace
}  // namespace rib::test
