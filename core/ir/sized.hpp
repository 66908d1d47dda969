// Reads a struct that a plugin filled, whichever release's header it was built with.
#pragma once

#include <graft/error.hpp>

#include <algorithm>
#include <cstring>

namespace graft::host {

/// Fields that the plugin does not know are zero, and those that the host does not know are ignored.
template <class Struct>
Struct read_sized(const Struct* given) {
  if (given == nullptr) broken_contract("a null pointer was passed for a struct");
  Struct result{};
  if (given->size >= sizeof(Struct)) {
    result = *given;
  } else {
    std::memcpy(&result, given, given->size);
  }
  result.size = sizeof(Struct);
  return result;
}

}  // namespace graft::host
