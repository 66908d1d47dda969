// What signals do to a running program's output, which waits in a buffer until there is enough for one system call.
#pragma once

namespace graft::host {

/// From now on, a signal that asks the process to end, such as SIGINT, first has all that was printed written out. A
/// pipe that its reader has closed makes a write fail, which can be reported, instead of ending the process silently.
void protect_output_from_signals();

}  // namespace graft::host
