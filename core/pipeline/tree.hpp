// An untyped YAML value with its place. Scalars stay text until their user says which type it expects, so `yes` is a
// truth value for one option and a word for another, and "8" is as good a number as 8.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/pipeline/problem.hpp"

namespace graft::host {

struct Tree {
  enum class Kind : uint8_t { null, scalar, list, map };

  Kind kind = Kind::null;
  Place place;
  std::string text;         ///< Of a scalar.
  std::vector<Tree> items;  ///< The elements of a list, or the members of a map in the order written.
  std::string key;          ///< Of a member of a map.
  Place key_place;
  /// A comment that follows a scalar and starts with a small number, from its `#` on. It may be meant as part of the
  /// value.
  std::string numbered_comment;

  /// The member of a map, or null.
  const Tree* find(std::string_view name) const;
  /// Adds `member` to a map, in place of one with the same key.
  void set(Tree member);

  // Each of these throws a PipelineError that calls the value `what`, if it is of another type.
  const std::string& as_text(std::string_view what) const;
  bool as_bool(std::string_view what) const;
  int64_t as_integer(std::string_view what) const;
  double as_real(std::string_view what) const;
  const std::vector<Tree>& as_list(std::string_view what) const;  ///< Null counts as empty.
  const std::vector<Tree>& as_map(std::string_view what) const;   ///< Null counts as empty.

  [[noreturn]] void refuse(std::string_view what, std::string_view expected) const;
};

}  // namespace graft::host
