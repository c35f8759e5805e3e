#include "watch/driver.hpp"

#include <csignal>
#include <iostream>
#include <thread>

#include "base/child.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "platform/timer.hpp"
#include "profile/program.hpp"
#include "run/describe.hpp"
#include "run/keep.hpp"

namespace rib::watch {
namespace {

/// Starts a thread that no signal reaches, since those are for the program.
std::jthread start_deaf(const std::function<void(const std::stop_token&)>& work) {
  sigset_t all;
  sigset_t mask;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &mask);
  std::jthread thread(work);
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  return thread;
}

}  // namespace

int drive(const Question& question, BatchOptions options, const Output& output) {
  const std::filesystem::path program = profile::program_to_enter(question.command.front());
  Names names(question.names);
  names.read_program(program);
  const MachineRecord machine = describe_machine(options.cpu);
  const std::string started = timestamp();
  const double ticks_per_ns = measure_ticks_per_ns();
  const SharedArena arena(conditions_for(options).trashing(Condition::lukewarm), ticks_per_ns);
  const std::vector<std::string> environment = arena.environment();
  std::vector<std::string> words = hide_secrets(question.command);
  std::ranges::transform(words, words.begin(), shell_word);

  Watcher watcher(arena, names, question.effort, ticks_per_ns);
  std::atomic<bool> has_run = true;
  bool is_answered = false;
  std::jthread thread = start_deaf([&](const std::stop_token& ended) {
    try {
      while (watcher.step() && !ended.stop_requested()) {
      }
      if (!has_run) return;
      Findings findings = findings_of(watcher.finish(), names, program.filename(), machine);
      findings.answers.front().subject = one_line(join(words, " "));
      const std::vector<AnswerRecord> records = records_of("watch", findings, machine, started);
      print_findings(findings, output.format, std::cerr);
      // The wait for a locked store ends with the program.
      add_or_keep(
          options.store, [&](Store& store) { store.add_answers(records); },
          [&] { return ended.stop_requested(); });
      is_answered = true;
      output.pictures.draw(findings.answers.front().charts);
    } catch (const std::exception& error) {
      arena->is_over = true;
      print_notes({std::string("rib: the program runs on, but no answer is stored: ") + error.what()});
    }
  });
  profile::Ending ending;
  try {
    ending = profile::launch(program, question.command, environment);
  } catch (const std::exception&) {
    has_run = false;
    throw;
  }
  thread.request_stop();
  thread.join();
  return is_answered || ending.status != 0 ? end_like(ending.status) : 1;
}

}  // namespace rib::watch
