// Functions that stand for one step: the expansion of a generic operation, and the dispatch on a union.
#pragma once

#include <graft/builder.hpp>

#include <unordered_map>

namespace graft::specializer {

/// An operand's position, and then the positions in the tuples that lead to a value inside it.
using Path = std::vector<size_t>;

struct Expansion {
  Function function;
  /// It is typed, straight-line code that makes no object, so its result type is all there is to know.
  bool is_leaf = false;
};

class Expansions {
 public:
  explicit Expansions(Module module);

  /// `closed` says that no operand holds a list or a cell.
  Expansion expand(const Application& application, bool closed);

  /// Finds out which member of the union at the path it got, and applies the operation to that.
  Function dispatch(const Application& application, const Path& path);

 private:
  bool flatten(Function function, int depth);
  bool flatten(Node node, int depth);

  Module module_;
  std::vector<Op> plain_structural_;
  std::unordered_map<std::u32string, Expansion> made_;
};

/// The first union inside the tuples among the types; empty if there is none.
Path find_nested_union(const Types& types);
Type type_at(const Types& operands, const Path& path);

}  // namespace graft::specializer
