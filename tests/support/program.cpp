#include "tests/support/program.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <stdexcept>

#include "base/files.hpp"
#include "store/database.hpp"

namespace rib::test {

std::filesystem::path build_folder() { return RIB_BUILD_FOLDER; }
std::filesystem::path source_folder() { return RIB_SOURCE_FOLDER; }
std::string sdk_flags() {
  return fmt::format(" -I {0} -I {0}/rib/google ", (source_folder() / "framework/sdk").native());
}

std::string test_plugin() { return build_folder() / "tests/rib_test_plugin.so"; }

std::vector<CsvRow> parse_csv(std::string_view text) {
  std::vector<Words> lines = {{""}};
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"' && quoted && text.substr(i + 1).starts_with('"')) {
      lines.back().back() += text[++i];
    } else if (text[i] == '"') {
      quoted = !quoted;
    } else if (text[i] == ',' && !quoted) {
      lines.back().emplace_back();
    } else if (text[i] == '\n' && !quoted) {
      lines.push_back({""});
    } else {
      lines.back().back() += text[i];
    }
  }
  std::vector<CsvRow> rows;
  for (std::size_t line = 1; line + 1 < lines.size(); ++line) {
    if (lines[line].size() != lines[0].size())
      throw std::runtime_error("a CSV row has the wrong number of fields");
    CsvRow& row = rows.emplace_back();
    for (std::size_t c = 0; c < lines[0].size(); ++c) row[lines[0][c]] = lines[line][c];
  }
  return rows;
}

void wait_until(const std::function<bool()>& condition) {
  for (int tries = 0; !condition(); ++tries) {
    if (tries == 12'000) throw std::runtime_error("waited in vain");
    usleep(5000);
  }
}

Words Session::command(const Words& arguments, const Words& environment, const Words& wrapper) const {
  // So that the same tests can run a build with sanitizers.
  const char* const other = std::getenv("RIB_UNDER_TEST");
  const std::string program = other != nullptr ? other : build_folder() / "rib";
  Words words = {"env", "-C", folder_.path(), "XDG_CACHE_HOME=" + cache_.path().native()};
  for (const Words& part : {environment, wrapper, Words{program}, arguments}) {
    words.insert(words.end(), part.begin(), part.end());
  }
  return words;
}

ProcessResult Session::rib(const Words& arguments, const Words& environment, const Words& wrapper) const {
  return run_process(command(arguments, environment, wrapper));
}

std::vector<CsvRow> Session::rows(Words arguments, const Words& environment) const {
  arguments.insert(arguments.end(), {"--format", "csv"});
  const ProcessResult result = rib(arguments, environment);
  if (result.status != 0) throw std::runtime_error("rib failed: " + result.err);
  return parse_csv(result.out);
}

std::string Session::query(const std::string& store, const std::string& sql) const {
  const Database database(path(store), false);
  Statement statement(database, sql);
  std::string value;
  if (statement.next()) statement.read(value);
  return value;
}

pid_t Session::start(const Words& arguments) const {
  const Words words = command(arguments, {}, {});
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t process = 0;
  const int error = posix_spawnp(&process, "env", &actions, nullptr, argument_vector(words).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::runtime_error("cannot start rib");
  return process;
}

int Session::wait_for(pid_t process) {
  int status = 0;
  waitpid(process, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void Session::shell(const std::string& line) const {
  const ProcessResult result = run_process({"sh", "-ec", line}, {}, path());
  if (result.status != 0) throw std::runtime_error(line + " failed: " + result.out + result.err);
}

void Session::write(const std::string& name, std::string_view text) const { write_file(path(name), text); }

}  // namespace rib::test
