// The Python front end. syntax/ parses a file, lowering/ turns it into untyped IR, operations/ gives Python's generic
// operations their meaning once the specializer knows the types, and library/ holds what is written in Python itself.
#include "lowering/program.hpp"
#include "operations/operations.hpp"

GRAFT_PLUGIN("python_frontend", "1.0.0", plugin) {
  plugin.add_frontend("python", ".py", graft::python::read_program);
  graft::python::add_operations(plugin);
}
