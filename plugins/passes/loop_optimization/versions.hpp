// What the passes share that give a loop of functions a second version, which runs if a test before it succeeds.
// The test shows that no turn fails and that no arrays overlap. The loop stays, for all other runs.
#pragma once

#include <graft/clone.hpp>
#include <graft/loops/schedule.hpp>
#include <graft/term.hpp>

namespace graft::loops {

/// The loops of a module before `lower-labels`, as it was when this was made.
class FunctionLoops {
 public:
  explicit FunctionLoops(Module module);

  const Blocks& blocks() const { return blocks_; }
  /// Outer loops come first.
  const std::vector<Loop>& loops() const { return nests_.loops(); }
  size_t count_within(const Loop& root) const { return nests_.within(root).size(); }
  Function header_of(const Loop& loop) const { return blocks_[loop.header].function; }

  /// Throws an Obstacle unless all its loops count, and it works only on scalars and single elements.
  Nest nest_of(const Loop& root) const;
  /// The only call that leads into the loop; none if there are several.
  Node entry_of(const Loop& loop) const;

 private:
  Module module_;
  Blocks blocks_;
  Nests nests_{module_, blocks_};
};

/// The functions of a version that is being built.
class Draft {
 public:
  /// Runs code that adds a version, and says whether it met no Obstacle. If it did, its functions are erased.
  static bool attempt(Module module, const std::function<void(Draft&)>& add);

  /// A new block with the model's parameters.
  Function block_like(Function model, std::string_view suffix);

 private:
  std::vector<Function> functions_;
};

/// The parameters of a block like the header, but the constants where the entry passes some.
Nodes arguments_in(Function block, Node entry);

/// What a header with these arguments passes to the block after its loop.
Nodes arguments_after(const Builder& builder, Function header, const Nodes& arguments);
Function block_after(Function header);

/// Builds the values of a nest that are the same on all turns, from the arguments of its header.
class Steady {
 public:
  /// Equal steps are built once, also by several objects that share this.
  using Built = std::map<std::vector<uint32_t>, Node>;

  Steady(const Builder& builder, const Nest& nest, Nodes arguments, Built& built)
      : builder_(builder), nest_(nest), arguments_(std::move(arguments)), built_(built) {}

  /// These throw an Obstacle for a value that is not safe to compute before the loop.
  Term of(size_t value) const;
  Term of(const Polynomial& polynomial) const;
  /// It is not positive if the loop has none.
  Term turns_of(size_t loop) const;

  const Builder& builder() const { return builder_; }
  const Nest& nest() const { return nest_; }

 private:
  Builder builder_;
  const Nest& nest_;
  Nodes arguments_;
  Built& built_;
};

/// The test before a version.
class Guard {
 public:
  explicit Guard(const Builder& builder) : holds_(builder, builder.boolean(true)) {}

  /// Throws an Obstacle if that is known to be false.
  void require(const Term& condition);
  /// That all indices are in range, that no integer overflows, and that the tensors may be written.
  void cover(const Steady& steady, Bounds& bounds);
  /// That no tensor which a covered nest writes shares memory with another.
  Node finish();

 private:
  Term bounded(const Steady& steady, const Polynomial& polynomial);
  Span span_of(const Polynomial& polynomial, Bounds& bounds) const;

  Term holds_;
  /// The mutable tensors, and whether each is written.
  std::vector<std::pair<Node, bool>> tensors_;
  std::unordered_set<Node> small_;
};

}  // namespace graft::loops
