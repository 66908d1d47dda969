// Turns the steps of a loop into the values of a Nest.
#pragma once

#include "../analysis/ranges.hpp"
#include "../lattice.hpp"
#include "../ops/fields.hpp"
#include "../shape.hpp"
#include "nest_layout.hpp"

namespace graft::loops {

class NestBuilder {
 public:
  /// `loops` is the root, and then the loops inside it. It throws an Obstacle.
  static Nest build(Module module, const Blocks& stream, const std::vector<const Loop*>& loops) {
    Nest nest;
    const Layout layout(module, nest, stream, loops);
    const Sources sources(nest, layout);
    NestBuilder builder(module, nest, sources);
    for (size_t block = 0; block < nest.blocks.size(); ++block) builder.fill(block, layout.steps_of(block));
    builder.complete_joins();
    for (size_t loop = 0; loop < nest.loops.size(); ++loop) nest.loops[loop].counter = builder.counter_of(loop);
    return nest;
  }

 private:
  /// What stands for a node. For `a[i]`, where `a` has more axes, it is the tensor and the indices so far.
  struct Meaning {
    Type type;
    size_t value = k_none;
    /// Of a union that a join has split.
    size_t tag = k_none;
    Vertices indices;
    /// Of a tuple that is a shape, and of a `full`, whose value is then its element. Only an `array` can take that.
    Vertices sizes;
  };
  using Meanings = std::vector<Meaning>;

  NestBuilder(Module module, Nest& nest, const Sources& sources) : module_(module), nest_(nest), sources_(sources) {}

  // Values

  size_t add(NestValue value) {
    NestBlock& block = nest_.blocks[value.block];
    (value.role == Role::Join ? block.joins : block.steps).push_back(nest_.values.size());
    nest_.values.push_back(std::move(value));
    return nest_.values.size() - 1;
  }

  /// For a value without effects. One that is there already is used again.
  size_t add_once(NestValue value) {
    const bool is_step = value.role != Role::Input && value.node;
    Vertices key{static_cast<size_t>(value.role), value.block, value.type.id(), value.subject.id()};
    key.push_back(is_step ? value.node.op().id() : value.node.id());
    key.push_back(is_step ? value.node.attrs().id() : 0);
    key.insert(key.end(), value.operands.begin(), value.operands.end());
    const auto [entry, is_new] = known_.try_emplace(key, nest_.values.size());
    return is_new ? add(std::move(value)) : entry->second;
  }

  size_t plain_input(Node node) { return add_once({Role::Input, node.type(), node}); }

  /// The start of `range(k + 1, n)` stays a sum, so that the counter is known to differ from `k`.
  size_t input(Node node) {
    const bool is_offset = node.is(ops::add, ops::subtract) && is_word(node.type()) && node.operand(1).is_constant();
    if (!is_offset || !sources_.is_just_before(node)) return plain_input(node);
    Node base = node.operand(0);
    if (base.is(ops::check_overflow) && sources_.is_just_before(base)) base = base.operand(0);
    if (!sources_.lasts_until_nest(base)) return plain_input(node);
    return add_once({Role::Scalar, node.type(), node, {plain_input(base), plain_input(node.operand(1))}});
  }

  /// The value as the current block sees it.
  size_t seen(size_t value) {
    const size_t loop = nest_.loop_of(value);
    if (loop == k_none || nest_.loops[loop].contains(block_)) return value;
    return add_once({Role::Last, nest_.values[value].type, {}, {value}, block_});
  }

  /// The preheader of the outermost loop in which no operand changes, or else the current block.
  size_t earliest_block(const Vertices& operands) const {
    size_t block = block_;
    for (size_t loop = nest_.blocks[block].loop; loop != k_none; loop = nest_.loops[loop].parent) {
      if (std::ranges::any_of(operands, [&](size_t operand) { return nest_.is_inside(operand, loop); })) break;
      block = nest_.loops[loop].preheader();
    }
    return block;
  }

  size_t add_early(Role role, Type type, Node node, const Vertices& operands, Type subject = {}) {
    return add_once({role, type, node, operands, earliest_block(operands), subject});
  }

  Meaning meaning_of(size_t index) {
    const Sources::Source& source = sources_[index];
    Meaning meaning;
    if (source.block != k_none) {
      meaning = merges_.at(sources_.resolve(index));
    } else {
      const auto found = steps_.find(source.node);
      meaning = found != steps_.end() ? found->second : Meaning{source.node.type(), input(source.node)};
    }
    meaning.value = seen(meaning.value);
    if (meaning.tag != k_none) meaning.tag = seen(meaning.tag);
    for (size_t& position : meaning.indices) position = seen(position);
    return meaning;
  }

  size_t tag_of(const Meaning& of) {
    if (of.tag != k_none) return of.tag;
    return add_early(Role::Tag, module_.int_type(), {}, of.type.is(Kind::Union) ? Vertices{of.value} : Vertices(),
                     of.type);
  }

  size_t payload_of(const Meaning& of) {
    return of.tag != k_none ? of.value : add_early(Role::Payload, module_.int_type(), {}, {of.value}, of.type);
  }

  // Joins

  void add_joins(size_t merge) {
    const Node slot = sources_[merge].node;
    const Type type = slot.type();
    const bool is_split = type.is(Kind::Union) && !is_counted(type);
    if (!is_split && !type.is_scalar()) {
      if (is_counted(type)) throw Obstacle{text("a variable of the type ", type.text(), " changes in it")};
      merges_[merge] = {type, input(module_.constant(module_.none_type()))};
      return;
    }
    Meaning& meaning = merges_[merge] = {type};
    Vertices joins{meaning.value = add({Role::Join, is_split ? module_.int_type() : type, slot, {}, block_})};
    if (is_split) joins.push_back(meaning.tag = add({Role::Join, module_.int_type(), slot, {}, block_}));
    if (block_ == nest_.loops[0].header) nest_.carried.push_back({slot, joins});
  }

  void complete_joins() {
    for (const auto& [merge, joined] : merges_) {
      if (nest_.values[joined.value].role != Role::Join) continue;
      const Sources::Source& source = sources_[merge];
      for (size_t edge = 0; edge < source.operands.size(); ++edge) {
        block_ = nest_.blocks[source.block].predecessors[edge];
        const Meaning given = meaning_of(source.operands[edge]);
        const size_t operand = joined.tag != k_none ? payload_of(given) : given.value;
        nest_.values[joined.value].operands.push_back(operand);
        if (joined.tag == k_none) continue;
        const size_t tag = tag_of(given);
        nest_.values[joined.tag].operands.push_back(tag);
      }
    }
  }

  // Steps

  void fill(size_t block, std::span<const Node> steps) {
    block_ = block;
    for (const size_t merge : sources_.merges_at(block)) add_joins(merge);
    for (const Node step : steps) {
      if (sources_.is_plumbing(step)) continue;
      Meanings operands;
      for (const size_t source : sources_.operands_of(step)) operands.push_back(meaning_of(source));
      if (!sources_.is_branch(step)) {
        steps_[step] = translate(step, operands);
      } else if (operands[0].type.dtype() == DType::Bool || picks_member(nest_.values[operands[0].value])) {
        nest_.blocks[block].condition = operands[0].value;
      } else {
        refuse_step(step);
      }
    }
  }

  static bool picks_member(const NestValue& value) { return value.node && value.node.is(ops::which); }

  static bool is_leading_index(Node step) {
    return step.is(ops::index) && step.operand(ops::index.axis).type().integer() == 0 &&
           is_word(step.operand(ops::index.position).type());
  }

  static bool is_on_elements(Node step) {
    return step.is(ops::read_element, ops::write_element) || is_leading_index(step);
  }

  Meaning translate(Node step, const Meanings& operands) {
    const Type type = step.type();
    const auto is_scalar = [](const Meaning& operand) { return operand.type.is_scalar(); };
    if (step.is(ops::which, ops::narrow) && !is_counted(operands[0].type)) {
      if (step.is(ops::which)) return {type, add_early(Role::Which, type, step, {tag_of(operands[0])})};
      if (type.is_scalar()) return {type, add_early(Role::Narrow, type, step, {payload_of(operands[0])})};
    }
    if (step.is(ops::array)) return scratch(step, operands[0]);
    if (step.is(ops::full) && only_feeds(step, ops::array) && operands[1].type.is_scalar()) {
      return {type, operands[1].value, k_none, {}, type.element_count() ? Vertices() : operands[0].sizes};
    }
    if (step.is(ops::tuple) && only_feeds(step, ops::full) && !operands.empty() &&
        std::ranges::all_of(operands, is_scalar)) {
      Meaning shape{type, operands[0].value};
      for (const Meaning& size : operands) shape.sizes.push_back(size.value);
      return shape;
    }
    if (is_on_elements(step)) return element_access(step, operands);
    if (step.is(ops::fused) && std::ranges::all_of(kernel_of(step).body(), is_on_elements)) {
      return members_of(kernel_of(step), operands);
    }
    Vertices values;
    for (const Meaning& operand : operands) {
      if (operand.tag != k_none || !operand.indices.empty() || !operand.sizes.empty()) refuse_step(step);
      values.push_back(operand.value);
    }
    const bool on_scalars = type.is_scalar() && !operands.empty() && std::ranges::all_of(operands, is_scalar);
    return {type, on_scalars && (step.effects() - effect::fail).empty() ? scalar_step(step, values)
                                                                        : other_step(step, values)};
  }

  static bool only_feeds(Node step, const OpName& user) {
    return std::ranges::all_of(step.users(), [&](Node each) { return each.is(user, ops::release); });
  }

  /// The array cannot outlive its turn, since no join takes a tensor.
  Meaning scratch(Node step, const Meaning& elements) {
    const Type type = step.type();
    const Type source = nest_.values[elements.value].type;
    Vertices sizes = elements.sizes;
    for (size_t axis = 0; type.element_count() && axis < type.rank(); ++axis) {
      sizes.push_back(input(module_.constant(module_.dim_type(type.dims()[axis]))));
    }
    const auto is_steady = [&](size_t size) { return !nest_.is_inside(size, 0) && is_word(nest_.values[size].type); };
    const bool fits = source.is_scalar() || (source.is_tensor() && !source.is_mutable() && source.element_count());
    if (!fits || !elements.indices.empty() || source.dtype() != type.dtype() || sizes.size() != type.rank() ||
        !std::ranges::all_of(sizes, is_steady)) {
      throw Obstacle{text("it makes an array whose size or content is not simple", on_line(step))};
    }
    const size_t memory = add({Role::Scratch, type, step, sizes});
    const size_t fill = add({Role::Fill, module_.none_type(), step, {memory, elements.value}, block_});
    nest_.accesses.push_back({fill, memory, Vertices(type.rank(), k_none), true});
    return {type, memory};
  }

  static Function kernel_of(Node fused) { return fused.operand(ops::fused.body).type().function(); }

  Meaning members_of(Function kernel, const Meanings& operands) {
    std::unordered_map<Node, Meaning> inside;
    for (size_t i = 1; i < operands.size(); ++i) inside[kernel.parameter(i - 1)] = operands[i];
    const auto meaning = [&](Node node) {
      return node.is_constant() ? Meaning{node.type(), input(node)} : inside.at(node);
    };
    for (const Node member : kernel.body()) {
      Meanings taken;
      for (const Node operand : member.operands()) taken.push_back(meaning(operand));
      inside[member] = element_access(member, taken);
    }
    return meaning(kernel.result());
  }

  size_t scalar_step(Node step, const Vertices& operands) {
    if (step.is(ops::to_scalar)) return operands[0];
    if (step.is(ops::check, ops::check_nonzero, ops::check_overflow)) {
      add_once({Role::Check, step.type(), step, operands, block_});
      return operands[0];
    }
    // An operation in a branch may be one for rare cases, which hands over. So only the simplest leave a branch.
    const bool moves = step.effects().empty() && (nest_.blocks[block_].is_unconditional ||
                                                  step.is(ops::add, ops::subtract, ops::multiply, ops::floor_divide));
    return add_once({Role::Scalar, step.type(), step, operands, moves ? earliest_block(operands) : block_});
  }

  Meaning element_access(Node step, const Meanings& operands) {
    const size_t tensor = operands[0].value;
    const Type whole = nest_.values[tensor].type;
    const bool writes = step.is(ops::write_element);
    Vertices indices = operands[0].indices;
    for (size_t i = step.is(ops::read_element) ? 1 : 2; i < operands.size(); ++i) {
      if (!operands[i].type.is_scalar() || operands[i].type.dtype() == DType::U64) refuse_step(step);
      indices.push_back(operands[i].value);
    }
    const bool is_view = step.is(ops::index);
    const bool fits =
        !writes || (whole.is_mutable() && operands[1].type.is_scalar() && operands[1].type.dtype() == whole.dtype());
    if (!fits || !whole.is_tensor() || (!is_view && indices.size() != whole.rank())) refuse_step(step);
    Vertices all{tensor};
    all.insert(all.end(), indices.begin(), indices.end());
    if (writes) all.push_back(operands[1].value);
    if (is_view) {
      add_once({Role::Touch, module_.none_type(), step, all, block_});
      return {step.type(), tensor, k_none, indices};
    }
    const size_t value = add({writes ? Role::Write : Role::Read, step.type(), step, all, block_});
    nest_.accesses.push_back({value, tensor, indices, writes});
    return {step.type(), value};
  }

  /// What looks at an object that the nest cannot change is done once, and an array expression stays where it is.
  size_t other_step(Node step, const Vertices& operands) {
    const Type type = step.type();
    const bool looks =
        step.is(ops::global, ops::field_load, ops::item, ops::dim, ops::which, ops::list_length, ops::list_get) ||
        (step.is(ops::load) && step.operand(ops::load.source).type().is(Kind::Ref)) ||
        (step.is(ops::narrow) && type.is_scalar());
    if (looks && earliest_block(operands) == 0) return add_once({Role::Other, type, step, operands});
    if (looks && (!type.is_scalar() || step.is(ops::field_load))) refuse_step(step);
    if (step.is(ops::call)) return add({Role::Other, type, step, operands, block_});
    if (!looks && !is_array_expression(step)) refuse_step(step);
    const size_t value = add({Role::Other, type, step, operands, block_});
    if (!looks) record_footprints(value);
    return value;
  }

  /// Whether it can run in place, or into a small array on the stack.
  static bool is_array_expression(Node step) {
    constexpr int64_t k_most_elements = 512;
    const auto is_plain = [](Node operand) { return operand.is_constant() || operand.type().is_numeric(); };
    const Type type = step.type();
    const bool is_small =
        type.is_numeric() && !type.is_mutable() && type.element_count().value_or(INT64_MAX) <= k_most_elements;
    const bool only_checks = step.op().has(GRAFT_OP_VIEW) && only_feeds(step, ops::release);
    return (step.is(ops::fused, ops::load) || !step.op().has(GRAFT_OP_STRUCTURAL)) &&
           !step.effects().has(effect::io | effect::allocate) && (is_small || only_checks || type.is(Kind::None)) &&
           std::ranges::all_of(Nodes(step.operands()), is_plain);
  }

  /// A view of a mutable operand inside an array expression.
  struct View {
    NestAccess access;
    /// For each of its axes, the tensor's axis, if it still has that axis's positions.
    Vertices axes;
  };

  void record_footprints(size_t value) {
    const NestValue step = nest_.values[value];
    const bool is_fused = step.node.is(ops::fused);
    std::unordered_map<Node, size_t> inputs;
    std::unordered_map<Node, View> views;
    for (size_t i = is_fused ? 1 : 0; i < step.operands.size(); ++i) {
      const Node name = is_fused ? kernel_of(step.node).parameter(i - 1) : step.node.operand(i);
      const Type type = nest_.values[inputs[name] = step.operands[i]].type;
      if (!type.is_mutable()) continue;
      View& view = views[name] = {{value, step.operands[i], Vertices(type.rank(), k_none)}, Vertices(type.rank())};
      std::iota(view.axes.begin(), view.axes.end(), size_t{0});
    }
    for (const Node member : is_fused ? kernel_of(step.node).body() : Nodes{step.node}) {
      for (size_t i = 0; i < member.operands().size(); ++i) {
        if (!views.contains(member.operand(i))) continue;
        View view = views.at(member.operand(i));
        if (i == 0) narrow_view(view, member, inputs);
        view.access.writes = i == 0 && member.effects().has(effect::write);
        if (i == 0 && member.op().has(GRAFT_OP_VIEW) && member.type().is_mutable()) {
          views[member] = std::move(view);
        } else if (!member.is(ops::dim, ops::shape)) {
          nest_.accesses.push_back(std::move(view.access));
        }
      }
    }
  }

  void narrow_view(View& view, Node member, const std::unordered_map<Node, size_t>& inputs) {
    const auto fix = [&](size_t axis, Node position) {
      if (view.axes[axis] == k_none || !is_word(position.type())) return;
      if (position.is_constant()) view.access.indices[view.axes[axis]] = input(position);
      if (inputs.contains(position)) view.access.indices[view.axes[axis]] = inputs.at(position);
    };
    const auto known_axis = member.is(ops::index, ops::slice) ? member.operand(1).type().integer() : std::nullopt;
    if (known_axis) {
      const size_t axis = normalize_axis(*known_axis, view.axes.size());
      if (member.is(ops::slice)) {
        view.axes[axis] = k_none;
      } else {
        fix(axis, member.operand(ops::index.position));
        view.axes.erase(view.axes.begin() + static_cast<std::ptrdiff_t>(axis));
      }
    } else if (member.is(ops::read_element, ops::write_element)) {
      const Range<Node> positions = member.operands().drop(member.is(ops::read_element) ? 1 : 2);
      for (size_t axis = 0; axis < std::min(positions.size(), view.axes.size()); ++axis) fix(axis, positions[axis]);
    } else {
      view.axes.assign(member.type().rank(), k_none);
    }
  }

  // Counters

  std::optional<NestCounter> counter_of(size_t index) const {
    const NestLoop& loop = nest_.loops[index];
    const NestBlock& header = nest_.blocks[loop.header];
    // The header runs once more than the body, with the counter past its bound. So it may hold nothing but the test.
    const bool only_tests = header.steps == Vertices{header.condition} && header.successors.size() == 2;
    if (!only_tests || loop.contains(header.successors[0]) || header.successors[1] != loop.header + 1) return {};
    const NestValue& test = nest_.values[header.condition];
    if (test.role != Role::Scalar || !test.node.is(ops::less, ops::greater)) return {};
    const NestValue& join = nest_.values[test.operands[0]];
    const bool joins_here = join.role == Role::Join && join.block == loop.header && is_word(join.type);
    if (!joins_here || nest_.is_inside(test.operands[1], index)) return {};
    const NestValue& next = nest_.values[join.operands[1]];
    if (next.role != Role::Scalar || !next.node.is(ops::add, ops::subtract) || next.operands[0] != test.operands[0])
      return {};
    const int64_t amount = nest_.integer(next.operands[1]).value_or(0);
    if (amount == 0 || amount < -INT32_MAX || amount > INT32_MAX) return {};
    const int64_t step = next.node.is(ops::add) ? amount : -amount;
    if (test.node.is(ops::less) != (step > 0)) return {};
    return NestCounter{test.operands[0], join.operands[0], test.operands[1], step};
  }

  Module module_;
  Nest& nest_;
  const Sources& sources_;
  size_t block_ = 0;
  std::map<Vertices, size_t> known_;
  std::map<size_t, Meaning> merges_;
  std::unordered_map<Node, Meaning> steps_;
};

}  // namespace graft::loops
