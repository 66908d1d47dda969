// Errors as exceptions. They stop at the plugin boundary, where they become a GraftError.
#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "dtype.hpp"

namespace graft {

namespace detail {
template <class T>
void append(std::string& out, const T& part) {
  if constexpr (std::is_same_v<T, char> || std::is_convertible_v<const T&, std::string_view>) {
    out += part;
  } else if constexpr (std::is_arithmetic_v<T>) {
    out += std::to_string(part);
  } else if constexpr (std::is_same_v<T, DType>) {
    out += name_of(part);
  } else {
    out += part.text();
  }
}
}  // namespace detail

/// Joins strings, numbers, element types and types into a message.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::string out;
  (detail::append(out, parts), ...);
  return out;
}

enum class ErrorKind : uint32_t {
  Refused = GRAFT_ERROR_REFUSED,
  Type = GRAFT_ERROR_TYPE,
  Raised = GRAFT_ERROR_RAISED,
  Contract = GRAFT_ERROR_CONTRACT,
  Internal = GRAFT_ERROR_INTERNAL,
  Interrupted = GRAFT_ERROR_INTERRUPTED,
};

struct Error : std::exception {
  ErrorKind kind = ErrorKind::Internal;
  std::string name;
  std::string message;
  std::string hint;
  GraftLocation location{};
  std::vector<GraftLocation> callers;

  Error(ErrorKind error_kind, std::string python_name, std::string cause, std::string way_out = {},
        GraftLocation place = {})
      : kind(error_kind),
        name(std::move(python_name)),
        message(std::move(cause)),
        hint(std::move(way_out)),
        location(place) {}

  explicit Error(const GraftError& raw)
      : Error(static_cast<ErrorKind>(raw.kind), or_empty(raw.name), or_empty(raw.message), or_empty(raw.hint),
              raw.location) {
    callers.assign(raw.callers, raw.callers + raw.caller_count);
  }

  const char* what() const noexcept override { return message.c_str(); }

  /// Borrows from this error.
  GraftError raw() const {
    return {sizeof(GraftError), static_cast<uint32_t>(kind),           name.c_str(),  message.c_str(), hint.c_str(),
            location,           static_cast<uint32_t>(callers.size()), callers.data()};
  }

 private:
  static const char* or_empty(const char* string) { return string != nullptr ? string : ""; }
};

/// The input is wrong, or outside what graft accepts.
[[noreturn]] inline void refuse(std::string message, std::string hint = {}, GraftLocation location = {}) {
  throw Error(ErrorKind::Refused, {}, std::move(message), std::move(hint), location);
}

/// Python would raise `name` for operands of these types, whatever their values.
[[noreturn]] inline void type_error(std::string message, std::string name = "TypeError") {
  throw Error(ErrorKind::Type, std::move(name), std::move(message));
}

/// The program fails with Python's error `name`: now, in a kernel, or when it gets here, in a type rule.
[[noreturn]] inline void raise_error(std::string name, std::string message) {
  throw Error(ErrorKind::Raised, std::move(name), std::move(message));
}

[[noreturn]] inline void internal_error(std::string message) {
  throw Error(ErrorKind::Internal, {}, std::move(message));
}

/// A plugin has misused the SDK.
[[noreturn]] inline void broken_contract(std::string message) {
  throw Error(ErrorKind::Contract, {}, std::move(message));
}

/// Writes each zero byte as Python's repr does, for a message or a name that travels as a C string and would end there.
inline std::string escape_zero_bytes(std::string_view words) {
  std::string escaped;
  for (const char& c : words) escaped += c == '\0' ? std::string_view("\\x00") : std::string_view(&c, 1);
  return escaped;
}

/// The exception being handled, as an Error.
inline Error current_error() {
  try {
    throw;
  } catch (Error& error) {
    error.message = escape_zero_bytes(error.message);
    error.hint = escape_zero_bytes(error.hint);
    return std::move(error);
  } catch (const std::bad_alloc&) {
    return {ErrorKind::Interrupted, "MemoryError", "out of memory"};
  } catch (const std::exception& error) {
    return {ErrorKind::Internal, {}, text("uncaught exception: ", error.what())};
  } catch (...) {
    return {ErrorKind::Internal, {}, "uncaught exception"};
  }
}

namespace detail {
[[noreturn]] inline void throw_last_error(GraftModule* module) { throw Error(*module->api->last_error(module)); }

inline void check(GraftModule* module, GraftStatus status) {
  if (status != GRAFT_OK) throw_last_error(module);
}

/// Runs a callback's body, and hands an exception to the host.
template <class Body>
GraftStatus guard(GraftModule* module, const Body& body) noexcept {
  try {
    body();
    return GRAFT_OK;
  } catch (...) {
    const Error error = current_error();
    const GraftError raw = error.raw();
    module->api->fail(module, &raw);
    return GRAFT_FAILED;
  }
}
}  // namespace detail

}  // namespace graft
