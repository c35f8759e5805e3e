#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <iostream>

#include "base/child.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/manual.hpp"
#include "program/keeper.hpp"
#include "run/batch.hpp"
#include "run/describe.hpp"
#include "runtime/task.hpp"

namespace rib {
namespace {

struct CommandGroup {
  std::string_view question;
  std::vector<Command> commands;
};

std::vector<CommandGroup> command_groups() {
  return {{"How much slower is my code when it shares the machine?", {watch_command(), bench_command()}},
          {"Why?", {explain_command(), sensitivity_command(), profile_command()}},
          {"Did my change help?", {ab_command(), compare_command()}},
          {"What will a neighbour, or more load, cost me?",
           {predict_command(), model_command(), solve_command()}},
          {"What is this machine?", {probe_command(), doctor_command()}},
          {"How do I run an experiment of my own?", {run_command(), list_command(), submit_command()}},
          {"What have I found so far?",
           {report_command(), summary_command(), plot_command(), export_command(), merge_command()}}};
}

std::vector<Command> all_commands() {
  std::vector<Command> all;
  for (CommandGroup& group : command_groups()) std::ranges::move(group.commands, std::back_inserter(all));
  return all;
}

std::string general_help() {
  std::string help = "RIB measures what sharing costs.\n\nUsage: rib COMMAND [--help] ...\n";
  for (const CommandGroup& group : command_groups()) {
    help += fmt::format("\n{}\n", group.question);
    for (const Command& command : group.commands)
      help += fmt::format("  {:<13}{}\n", command.name, command.summary);
  }
  return help + "\nTry: rib explain fft\n";
}

int dispatch(std::vector<std::string> words) {
  if (words.empty()) {
    std::cerr << general_help();
    return 2;
  }
  if (runtime::is_task(words)) return runtime::do_task(words);
  if (words[0] == program::keeper_command) return program::keeper_main();
  if (words[0] == "--version") {
    std::cout << "rib " << release() << '\n';
    return 0;
  }
  if (words[0] == "--manual") {
    std::cout << manual_page(all_commands());
    return 0;
  }
  if (words[0] == "help" || words[0] == "--help" || words[0] == "-h") {
    if (words.size() == 1) {
      std::cout << general_help();
      return 0;
    }
    words = {words[1], "--help"};
  }
  std::vector<std::string> names;
  for (const Command& command : all_commands()) {
    names.push_back(command.name);
    if (command.name != words[0]) continue;
    const Arguments arguments(command, {words.begin() + 1, words.end()});
    if (!arguments.has("help")) return command.run(arguments);
    std::cout << help_for(command);
    return 0;
  }
  throw InputError(fmt::format("there is no command '{}'; {}", one_line(words[0]), suggest(words[0], names)));
}

}  // namespace
}  // namespace rib

int main(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // a file size limit is then an error like a full disk
  try {
    const int status = rib::dispatch({argv + 1, argv + argc});
    // The stream has not kept the cause, so a further byte must meet it again.
    if (!std::cout.flush()) {
      if (write(STDOUT_FILENO, "\n", 1) >= 0) errno = EIO;
      rib::throw_errno("cannot write the output");
    }
    return status;
  } catch (const rib::Stopped& stop) {
    return rib::end_like(W_EXITCODE(0, stop.signal));
  } catch (const std::exception& error) {
    std::cerr << "rib: " << error.what() << '\n';
    // A signal that cut a wait short still ends the process.
    if (const int signal = rib::StopSignals::latest(); signal != 0)
      return rib::end_like(W_EXITCODE(0, signal));
    return dynamic_cast<const rib::InputError*>(&error) != nullptr ? 2 : 1;
  }
}
