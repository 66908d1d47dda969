// The graft command.
#include <malloc.h>

#include "core/cli/arguments.hpp"
#include "core/cli/console.hpp"
#include "core/driver/failure.hpp"

int main(int count, char** words) {
  using namespace graft::host;
#ifdef M_MXFAST
  // Passes free small blocks by the million, and merging the fast bins afterwards costs more than they save.
  mallopt(M_MXFAST, 0);
#endif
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
