// An error on its way to the user. Unlike graft::Error it needs no module, so it outlives a failed compilation.
#pragma once

#include <graft/ir.hpp>

namespace graft::host {

struct Failure : std::exception {
  ErrorKind kind = ErrorKind::Refused;
  std::string name;
  std::string message;
  std::string file;
  uint32_t line = 0;
  uint32_t column = 0;
  /// As a compiler prints it: the place, the cause, the source line with a caret, the calls that led there, a way out.
  std::string report;

  const char* what() const noexcept override { return report.c_str(); }
};

/// Whether graft or a plugin is at fault, and not the user.
inline bool is_bug(ErrorKind kind) { return kind == ErrorKind::Contract || kind == ErrorKind::Internal; }

/// The source lines of a saved program are not shown, since the files may have changed.
enum class Source : uint8_t { Quote, Omit };

/// The exception being handled, of any type. Its locations, if it has any, belong to `module`.
Failure current_failure(Module module = {}, Source source = Source::Quote);

/// Runs `body`, and turns what it throws into a Failure while `module` still lives.
template <class Body>
decltype(auto) explaining(Module module, Source source, const Body& body) {
  try {
    return body();
  } catch (...) {
    throw current_failure(module, source);
  }
}

}  // namespace graft::host
