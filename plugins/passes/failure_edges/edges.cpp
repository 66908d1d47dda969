// Cuts a function at one node that may fail.
//
// Where a cheap test shows that the node will succeed, it runs as it is. Otherwise an `attempt` runs its kernel, and
// gives the failure as a value.
#include <deque>
#include <graft/lattice.hpp>
#include <unordered_map>
#include <unordered_set>

#include "failures.hpp"

namespace graft::failures {
namespace {

Node is_position_in(const Builder& builder, Node index, Node size) {
  if (index.type().dtype() != DType::I64) index = builder.apply(ops::cast, {index}, {{ops::cast.dtype, DType::I64}});
  return builder.apply(ops::bit_and, {builder.apply(ops::less, {index, size}),
                                      builder.apply(ops::greater_equal, {index, builder.apply(ops::negate, {size})})});
}

bool are_plain_indices(Range<Node> indices) {
  return std::ranges::all_of(indices,
                             [](Node index) { return index.type().is_scalar() && is_signed(index.type().dtype()); });
}

/// A bool that holds only if the node will succeed. None if there is no cheap one.
Node test_for_success(Node node) {
  const Builder builder = Builder::before(node);
  if (node.is(ops::check) && node.operand(ops::check.condition).type().is_scalar())
    return node.operand(ops::check.condition);
  if (node.is(ops::check_nonzero) && node.operand(0).type().is_scalar()) {
    return builder.apply(ops::not_equal, {node.operand(0), builder.scalar(node.operand(0).type().dtype(), 0)});
  }
  if (node.is(ops::load)) return builder.apply(ops::is_set, {node.operand(0)});
  if (node.is(ops::list_get, ops::list_set, ops::list_pop) && are_plain_indices(node.operands().drop(1).take(1))) {
    return is_position_in(builder, node.operand(1), builder.apply(ops::list_length, {node.operand(0)}));
  }
  if (!node.is(ops::read_element, ops::write_element)) return {};
  const Range<Node> indices = node.operands().drop(node.is(ops::read_element) ? 1 : 2);
  if (!are_plain_indices(indices)) return {};
  Node all = builder.boolean(true);
  for (size_t axis = 0; axis < indices.size(); ++axis) {
    const Node size = builder.apply(ops::dim, {node.operand(0), builder.integer(static_cast<int64_t>(axis))});
    all = builder.apply(ops::bit_and, {all, is_position_in(builder, indices[axis], size)});
  }
  return all;
}

/// Such a node is attempted and then run again, so that the analyses still see which values it passes on.
bool is_cheap_to_repeat(Node node) {
  return node.op().has(GRAFT_OP_VIEW | GRAFT_OP_CHECK | GRAFT_OP_STRUCTURAL) &&
         !node.effects().has(effect::write | effect::io);
}

Node attempt(const Builder& builder, Node node, const Nodes& operands, bool keeps_result) {
  const Module module = node.module();
  const Location place = node.location();
  const Attr origins = place ? module.attr(ops::k_origins)[ops::place_key(place)] : Attr();
  return builder.apply(
      ops::attempt, operands,
      {{ops::attempt.op, node.op().name()},
       {ops::attempt.attrs, node.attrs()},
       {ops::attempt.type, node.type()},
       {ops::attempt.result, keeps_result},
       {ops::attempt.origins, node.is(ops::call_host) ? module.literal("plugin") : origins},
       {ops::attempt.place,
        place ? module.dict({{"file", place.file()}, {"line", place.line()}, {"column", place.column()}}) : Attr()}});
}

/// A new block, which gets some values of another as its parameters.
class Block {
 public:
  Block(Node at, std::string_view purpose, const Nodes& values)
      : function_(at.module().create_function(text(purpose))), location_(at.location()) {
    function_.set_result_type(at.function().result_type());
    function_.set_effects(effect::all);
    for (const Node value : values) own_.emplace(value, function_.add_parameter(value.type()));
  }

  Function function() const { return function_; }
  Builder builder() const { return Builder(function_, location_); }
  Node own(Node value) const { return own_.contains(value) ? own_.at(value) : value; }

  Nodes own(Nodes values) const {
    for (Node& value : values) value = own(value);
    return values;
  }

 private:
  Function function_;
  Location location_;
  std::unordered_map<Node, Node> own_;
};

void jump(const Builder& builder, Node callee, Nodes arguments) {
  arguments.insert(arguments.begin(), callee);
  builder.finish(builder.create(ops::call, arguments, {}, builder.function().result_type(), effect::all));
}

void branch(const Builder& builder, Node index, const std::vector<Function>& targets, const Nodes& arguments) {
  Nodes choices{index};
  Type callee = builder.module().never_type();
  for (const Function target : targets) {
    choices.push_back(target.value());
    callee = join(callee, target.value().type());
  }
  jump(builder, builder.create(ops::switch_, choices, {}, callee), arguments);
}

class Cutter {
 public:
  Cutter(Node node, const Edge& edge) : node_(node), edge_(edge), module_(node.module()) {}

  std::vector<Function> run(Node callee, bool may_test) {
    const Builder before = Builder::before(node_);
    if (node_.is(ops::raise_again)) {
      fail_at_once(node_.operand(0));
    } else if (callee) {
      Nodes operands = node_.operands();
      operands[0] = callee;
      branch_on(before.create(ops::call, operands, {}, join(node_.type(), failure_type(module_)), effect::all), true);
    } else if (const Node succeeds = may_test ? test_for_success(node_) : Node()) {
      branch_on_test(succeeds);
    } else {
      const bool replaces = !is_cheap_to_repeat(node_) || node_.type().is(Kind::Never);
      branch_on(attempt(before, node_, node_.operands(), replaces), replaces);
    }
    return made_;
  }

 private:
  Block& new_block(std::string_view purpose, const Nodes& values) {
    made_.push_back(
        blocks_
            .emplace_back(
                node_, text(node_.function().name().substr(0, node_.function().name().find(".if_")), ".if_", purpose),
                values)
            .function());
    return blocks_.back();
  }

  void fail(const Builder& builder, Node failure, const Nodes& arguments) const {
    if (!edge_.handler) return builder.finish(failure);
    const Node cell = builder.create(ops::global, {}, module_.dict({{ops::global.name, "caught failure"}}),
                                     module_.ref_type(failure.type()));
    builder.apply(ops::store, {cell, failure});
    jump(builder, edge_.handler.value(), arguments);
  }

  /// The nodes from `first` on, without the terminator.
  static Nodes nodes_from(Node first) {
    Nodes nodes;
    for (; first.next(); first = first.next()) nodes.push_back(first);
    return nodes;
  }

  void fail_at_once(Node failure) const {
    const Nodes rest = nodes_from(node_);
    fail(Builder(node_.function(), node_.location()), failure, edge_.arguments);
    std::for_each(rest.rbegin(), rest.rend(), [](Node unreached) { unreached.erase(); });
  }

  /// What the handler and the nodes from `first` on take from before.
  Nodes values_alive_at(Node first) const {
    Nodes alive;
    std::unordered_set<Node> known;
    const auto need = [&](Node value) {
      if (!value.is_constant() && known.insert(value).second) alive.push_back(value);
    };
    std::ranges::for_each(edge_.arguments, need);
    for (Node node = first; node; node = node.next()) {
      std::ranges::for_each(node.operands(), need);
      known.insert(node);
    }
    return alive;
  }

  static void move_rest(Node first, const Block& block) {
    const Function source = first.function();
    for (const Node node : nodes_from(first)) {
      node.move_before(block.function().terminator());
      node.set_operands(block.own(node.operands()));
    }
    block.function().set_result(block.own(source.result()));
  }

  void branch_on_test(Node succeeds) {
    const Builder end(node_.function(), node_.location());
    const Nodes alive = values_alive_at(node_);
    const Block& failed = new_block("failed", alive);
    const Node outcome = attempt(failed.builder(), node_, failed.own(node_.operands()), false);
    fail(failed.builder(), narrowed(failed.builder(), outcome, failure_type(module_)), failed.own(edge_.arguments));
    const Block& succeeded = new_block("succeeded", alive);
    move_rest(node_, succeeded);
    branch(end, succeeds, {failed.function(), succeeded.function()}, alive);
  }

  static Node narrowed(const Builder& builder, Node value, Type member) {
    return builder.create(ops::narrow, {value}, builder.module().dict({{ops::narrow.type, member}}), member);
  }

  /// `outcome` is a failure, or else the node's result if it `replaces` the node.
  void branch_on(Node outcome, bool replaces) {
    if (!outcome.type().is(Kind::Union)) return fail_at_once(outcome);
    const Builder end(node_.function(), node_.location());
    const Node first = replaces ? node_.next() : node_;
    Nodes alive = values_alive_at(first);
    const Block& rest = new_block("succeeded", alive);
    Nodes passed = alive;
    if (replaces) std::erase(passed, node_);
    passed.push_back(outcome);
    std::vector<Function> cases;
    for (const Type member : outcome.type().children()) {
      const Block& block = new_block("outcome", passed);
      const Node value = narrowed(block.builder(), block.own(outcome), member);
      cases.push_back(block.function());
      if (member == failure_type(module_)) {
        fail(block.builder(), value, block.own(edge_.arguments));
        continue;
      }
      Nodes arguments = block.own(alive);
      if (replaces) std::ranges::replace(arguments, node_, value);
      jump(block.builder(), rest.function().value(), arguments);
    }
    move_rest(first, rest);
    const Node which = end.create(ops::which, {outcome},
                                  module_.dict({{ops::which.type, module_.tuple_type(outcome.type().children())}}),
                                  module_.int_type());
    branch(end, which, cases, passed);
    if (replaces) node_.erase();
  }

  Node node_;
  const Edge& edge_;
  Module module_;
  std::deque<Block> blocks_;
  std::vector<Function> made_;
};

}  // namespace

std::vector<Function> add_edge(Node node, const Edge& edge, Node callee, bool may_test) {
  return Cutter(node, edge).run(callee, may_test);
}

}  // namespace graft::failures
