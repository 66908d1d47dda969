// A signal handler may not use a stream, so it wakes a thread that does. The process still dies of the signal, which is
// how a shell knows to stop its script.
#include "core/cli/signals.hpp"

#include <semaphore.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <system_error>
#include <thread>

namespace graft::host {
namespace {

/// A reader that has stopped reading must not keep the process alive.
constexpr auto k_longest_flush = std::chrono::seconds(5);

sem_t signal_arrived;
std::atomic<int> ending_signal;

void die_of_signal() {
  const int number = ending_signal;
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void flush_on_signal() {
  while (sem_wait(&signal_arrived) != 0) {
  }
  try {
    std::thread([] {
      std::this_thread::sleep_for(k_longest_flush);
      die_of_signal();
    }).detach();
  } catch (const std::system_error&) {
    return die_of_signal();
  }
  flockfile(stdout);  // Never unlocked, so that the output ends with a whole print.
  std::fflush(stdout);
  die_of_signal();
}

}  // namespace

void protect_output_from_signals() {
  std::signal(SIGPIPE, SIG_IGN);
  sem_init(&signal_arrived, 0, 0);
  try {
    std::thread(flush_on_signal).detach();
  } catch (const std::system_error&) {
    std::setvbuf(stdout, nullptr, _IOLBF, 0);  // The system allows no more threads, so no line may wait.
    return;
  }
  struct sigaction action{};
  action.sa_flags = SA_RESTART;
  action.sa_handler = [](int number) {
    ending_signal = number;
    sem_post(&signal_arrived);
  };
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    // nohup and a shell's background jobs start with a signal ignored, and it must stay so.
    if (struct sigaction old{}; sigaction(number, nullptr, &old) == 0 && old.sa_handler != SIG_IGN)
      sigaction(number, &action, nullptr);
  }
}

}  // namespace graft::host
