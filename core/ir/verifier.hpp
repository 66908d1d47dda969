// Checks the invariants of a module; verifier.cpp lists them.
#pragma once

#include <graft/ir.hpp>

namespace graft::host {

struct Violation {
  std::string message;  // names the function and the operation
  Location location;
};

/// A thorough check takes about as long as making the nodes did.
enum class Rigour : uint8_t { Quick, Thorough };

/// All violations, up to a limit of 20. What is checked depends on the module's properties.
std::vector<Violation> verify(Module module, Rigour rigour = Rigour::Thorough);

}  // namespace graft::host
