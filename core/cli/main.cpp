// The graft command.
#include "core/cli/arguments.hpp"
#include "core/cli/console.hpp"
#include "core/driver/failure.hpp"

int main(int count, char** words) {
  using namespace graft::host;
  try {
    Arguments arguments;
    if (const auto status = parse_arguments(count, words, arguments)) return *status;
    const ExitStatus status = arguments.command(arguments);
    finish_output();
    return status;
  } catch (...) {
    print_error(current_failure().report + '\n');
    return k_refused;
  }
}
