// Groups operations that one loop nest can compute, without temporary arrays.
//
//   %2 = load(%0) : f32[8]                     %5 = fused(@kernel, %0, %1) : none
//   %3 = multiply(%1, 0.5) : f32[8]      =>
//   %4 = subtract(%2, %3) : f32[8]             function @kernel(%0, %1) {kernel = true} { the four nodes }
//   %5 = write(%0, %4) : none
//
// A group grows backwards from its root, which is its only result or its only write, and takes the root's place. Views
// and loads cost nothing, so each group that wants one gets a copy. A computed value joins only if the group holds all
// of its users and would compute each of its elements once. Nothing that reads or computes moves past a write, and
// nothing that can fail moves past another effect. A group is made only if a backend has a kernel for it.
#include <graft/analysis/control_flow.hpp>
#include <graft/ops.hpp>
#include <graft/shape.hpp>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "passes.hpp"

namespace graft::fusion {
namespace {

constexpr size_t k_most_members = 96;
constexpr int64_t k_typical_dim = 1024;
/// Larger matrix products belong to tuned kernels, which take strides themselves.
constexpr int64_t k_most_products = 32768;

// What a node is to a group

enum class Role : uint8_t {
  Outsider,
  Address,    ///< a load or a view that needs its operand in memory
  Renaming,   ///< a view that only adds, drops and reorders axes
  Filling,    ///< one value everywhere
  Computed,   ///< elementwise
  Reduction,  ///< over known axes
  Consumer,   ///< only ever a root
};

std::vector<size_t> long_axes(Type type) {
  std::vector<size_t> axes;
  for (size_t axis = 0; axis < type.rank(); ++axis) {
    if (type.dims()[axis] != 1) axes.push_back(axis);
  }
  return axes;
}

bool only_adds_and_drops_ones(Type from, Type to) {
  const std::vector<size_t> a = long_axes(from);
  const std::vector<size_t> b = long_axes(to);
  const auto same = [&](size_t i, size_t j) { return a.size() == 1 || same_dim(from.dims()[i], to.dims()[j]); };
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), same);
}

bool is_small_product(Node matmul) {
  const Type a = matmul.operand(0).type();
  const Type b = matmul.operand(1).type();
  const int64_t results = matmul.type().element_count().value_or(0);
  return a.rank() <= 2 && b.rank() <= 2 && results > 0 && a.dim(-1) > 0 && a.dim(-1) <= k_most_products / results;
}

bool has_half_floats(Node node) {
  const auto is_half = [](Node n) { return n.type().dtype() == DType::F16 || n.type().dtype() == DType::BF16; };
  return is_half(node) || std::any_of(node.operands().begin(), node.operands().end(), is_half);
}

Role role_of_view(Node node) {
  const auto known = [&](size_t operand) { return node.operand(operand).type().is_known(); };
  if (!node.operand(0).type().is_tensor()) return Role::Outsider;
  if (node.is(ops::reshape)) {
    return only_adds_and_drops_ones(node.operand(0).type(), node.type()) ? Role::Renaming : Role::Address;
  }
  if (node.is(ops::broadcast)) return node.type().is_mutable() ? Role::Address : Role::Renaming;
  if (node.is(ops::transpose, ops::expand_dims, ops::squeeze)) return known(1) ? Role::Renaming : Role::Outsider;
  const bool addresses = node.is(ops::load) || (node.is(ops::index) && known(1)) ||
                         (node.is(ops::slice) && known(1) && known(4)) ||
                         (node.is(ops::gather) && node.operand(1).type().rank() == 0 && known(2));
  return addresses ? Role::Address : Role::Outsider;
}

Role role_of(Node node) {
  if (!node.is_application() || node.effects().has(effect::keep) || has_half_floats(node)) return Role::Outsider;
  if (node.op().has(GRAFT_OP_VIEW) || node.is(ops::load, ops::gather)) return role_of_view(node);
  if (node.is(ops::full, ops::to_tensor)) return Role::Filling;
  if (node.op().has(GRAFT_OP_ELEMENTWISE) || node.is(ops::copy))
    return node.type().is_tensor() ? Role::Computed : Role::Outsider;
  if (node.is(ops::reduce, ops::arg_reduce))
    return node.operand(1).type().is_known() ? Role::Reduction : Role::Outsider;
  const bool consumes = node.is(ops::write, ops::read_element, ops::write_element, ops::to_scalar) ||
                        (node.is(ops::matmul) && is_small_product(node));
  return consumes ? Role::Consumer : Role::Outsider;
}

uint32_t reduced_axes(Node reduction) {
  return axis_set(*known_ints(reduction.operand(1).type()), reduction.operand(0).type().rank());
}

bool reduces_rows(Node reduction) {
  const std::vector<size_t> axes = long_axes(reduction.operand(0).type());
  return !axes.empty() && reduced_axes(reduction) == 1U << axes.back();
}

// How the loops of a group walk a value

/// For each axis, the number of its outer loop, or one of the two constants. Nothing if the value must be in memory.
using Walk = std::optional<std::vector<int>>;
constexpr int k_stays = -1;
constexpr int k_row = -2;

Walk walk_all(Type type) {
  const std::vector<size_t> axes = long_axes(type);
  std::vector<int> loops(type.rank(), k_stays);
  for (size_t i = 0; i < axes.size(); ++i) loops[axes[i]] = i + 1 == axes.size() ? k_row : static_cast<int>(i);
  return loops;
}

Walk broadcast_walk(const Walk& walk, Type operand) {
  std::vector<int> loops(operand.rank(), k_stays);
  for (size_t back = 1; back <= std::min(loops.size(), walk->size()); ++back) {
    if (operand.dims()[loops.size() - back] != 1) loops[loops.size() - back] = (*walk)[walk->size() - back];
  }
  return loops;
}

/// The walk of operand 0 of a renaming or of a reduction along rows.
Walk walk_through(Node node, const Walk& walk) {
  const Type operand = node.operand(0).type();
  if (!walk || node.is(ops::broadcast)) return walk ? broadcast_walk(walk, operand) : walk;
  std::vector<int> loops(operand.rank(), k_stays);
  if (node.is(ops::transpose)) {
    const std::vector<int64_t> order = *known_ints(node.operand(1).type());
    for (size_t axis = 0; axis < order.size(); ++axis) loops[normalize_axis(order[axis], order.size())] = (*walk)[axis];
    return loops;
  }
  const std::vector<size_t> from = long_axes(operand);
  const std::vector<size_t> to = long_axes(node.type());
  const bool reduces = !node.op().has(GRAFT_OP_VIEW);
  if (from.size() != to.size() + (reduces ? 1 : 0)) return std::nullopt;
  for (size_t i = 0; i < from.size(); ++i) loops[from[i]] = i < to.size() ? (*walk)[to[i]] : k_row;
  return loops;
}

size_t outer_loops(const Walk& walk) {
  return static_cast<size_t>(std::count_if(walk->begin(), walk->end(), [](int loop) { return loop >= 0; }));
}

// Growing groups

/// A node's place in its function, and how many effects come before it.
struct Place {
  size_t position = 0;
  size_t writes = 0;
  size_t barriers = 0;
};

bool is_barrier(Node node) { return node.effects().ordered().has(effect::write | effect::io | effect::fail); }

class Group {
 public:
  Group(Node root, const SideTable<Node, Place>& places) : root_(root), places_(places) {
    const bool walks_operand = root.is(ops::write, ops::reduce, ops::arg_reduce);
    domain_ = walks_operand ? root.operand(0).type() : root.type();
    const Walk walk = walk_all(domain_);
    outer_loops_ = outer_loops(walk);
    add(root, true);
    if (role_of(root) == Role::Reduction) {
      want(root.operand(0), walk);
    } else if (role_of(root) == Role::Consumer) {
      want(root.operand(0), std::nullopt);
      if (root.is(ops::write)) want(root.operand(1), broadcast_walk(walk, root.operand(1).type()));
      if (root.is(ops::matmul)) want(root.operand(1), std::nullopt);
    } else {
      want_operands(root, walk);
    }
    // The latest first, so that all of a node's users have had their say.
    while (!wanted_.empty() && members_.size() < k_most_members) {
      const auto [node, walk_of_node] = std::move(std::prev(wanted_.end())->second);
      wanted_.erase(std::prev(wanted_.end()));
      consider(node, walk_of_node);
    }
  }

  size_t size() const { return members_.size(); }
  const std::unordered_set<Node>& moved() const { return moved_; }

  /// The elements of the temporary arrays that it avoids.
  int64_t saving(int64_t unknown_dim) const {
    int64_t elements = 0;
    for (const Node member : members_) {
      if (member == root_ || role_of(member) != Role::Computed) continue;
      int64_t count = 1;
      for (const int64_t size : member.type().dims()) {
        count = std::min<int64_t>(count * std::min<int64_t>(is_fixed(size) ? size : unknown_dim, INT32_MAX), INT32_MAX);
      }
      // A vector of unknown length is as likely to be large as a matrix is.
      elements += member.type().rank() == 1 && !is_fixed(member.type().dim(0)) ? unknown_dim * unknown_dim : count;
    }
    return elements;
  }

  /// Replaces the members by a `fused` node, if a backend takes it.
  bool commit() const {
    const Module module = root_.module();
    Nodes operands{Node()};
    const Function body = make_body(operands);
    operands[0] = body.value();
    const Node fused = Builder::before(root_).create(ops::fused, operands, {}, root_.type(), body.effects());
    const Range<Attr> backends = module.backends();
    if (std::none_of(backends.begin(), backends.end(),
                     [&](Attr b) { return module.objection(b, fused.application()).empty(); })) {
      fused.erase();
      module.erase({body});
      return false;
    }
    root_.replace_uses(fused);
    for (const Node member : members_) {
      if (moved_.contains(member)) member.erase();
    }
    return true;
  }

 private:
  void add(Node node, bool moves) {
    members_.push_back(node);
    if (moves) moved_.insert(node);
    if (moves && node != root_ && is_barrier(node)) ++moved_barriers_;
  }

  void want(Node node, const Walk& walk) {
    if (role_of(node) == Role::Outsider) return;
    const auto [entry, added] = wanted_.try_emplace(places_[node].position, node, walk);
    if (!added && entry->second.second != walk) entry->second.second.reset();
  }

  void want_operands(Node node, const Walk& walk) {
    switch (role_of(node)) {
      case Role::Address: return want(node.operand(0), std::nullopt);
      case Role::Renaming:
      case Role::Reduction: return want(node.operand(0), walk_through(node, walk));
      case Role::Computed:
        for (const Node operand : node.operands()) want(operand, broadcast_walk(walk, operand.type()));
        return;
      default: return;
    }
  }

  /// Whether the group reads the node only as an array. An index or a size must be ready before the loops start.
  bool is_read_as_array(Node node) const {
    for (const Node member : members_) {
      const bool any_operand = role_of(member) == Role::Computed || member.is(ops::write, ops::matmul);
      for (size_t i = role_of(member) == Role::Filling ? 0 : 1; !any_operand && i < member.operands().size(); ++i) {
        if (member.operand(i) == node) return false;
      }
    }
    return true;
  }

  bool has_all_users(Node node) const {
    if (node.use_count() > 3 * k_most_members) return false;
    const Nodes users = node.users();
    return std::all_of(users.begin(), users.end(), [&](Node user) { return moved_.contains(user); });
  }

  /// Whether the node would give the same value at the root's place, where the group runs.
  bool gives_same_value_at_root(Node node) const {
    const bool reads_nothing = is_view(node) && !node.effects().has(effect::read);
    return reads_nothing || places_[node].writes == places_[root_].writes;
  }

  /// Whether the node can leave its place. One that may fail takes all effects between it and the root along.
  bool can_move(Node node) const {
    const size_t barriers_between = places_[root_].barriers - places_[node].barriers - 1;
    return (!is_barrier(node) || barriers_between == moved_barriers_) && has_all_users(node);
  }

  /// Whether the group's loops would compute each element of the node just once.
  bool computes_once(Node node, const Walk& walk) const {
    if (outer_loops(walk) != outer_loops_) return false;
    return role_of(node) != Role::Reduction || (reduces_rows(node) && std::ranges::count(*walk, k_row) == 0);
  }

  /// Whether the group can have a copy of a view or a filling whose original stays for other users.
  static bool can_copy(Node node) {
    if (node.effects().has(effect::allocate)) return false;
    // The original of a view that can fail stays as a check. A tiny one may as well give its elements.
    return !node.effects().has(effect::fail) || (is_view(node) && !is_tiny(node.type()));
  }

  static bool is_view(Node node) { return role_of(node) == Role::Address || role_of(node) == Role::Renaming; }

  /// Lets an operand of a member join, if it can. `walk` is how the group's loops would go through it.
  void consider(Node node, const Walk& walk) {
    const Role role = role_of(node);
    const bool must_be_in_memory = !walk && !is_view(node);
    if (role == Role::Consumer || must_be_in_memory || !is_read_as_array(node) || !gives_same_value_at_root(node))
      return;
    const bool moves = can_move(node);
    const bool costs_work = role == Role::Computed || role == Role::Reduction;
    if (costs_work ? !moves || !computes_once(node, walk) : !moves && !can_copy(node)) return;
    add(node, moves);
    want_operands(node, walk);
  }

  Function make_body(Nodes& inputs) const {
    const Function body = root_.module().create_function(text(root_.function().name(), ".kernel"));
    std::unordered_map<Node, Node> copies;
    Effects effects;
    bool ordered = false;
    for (auto member = members_.rbegin(); member != members_.rend(); ++member) {
      Nodes operands = member->operands();
      for (Node& operand : operands) {
        if (operand.is_constant()) continue;
        if (!copies.contains(operand)) {
          inputs.push_back(operand);
          copies.emplace(operand, body.add_parameter(operand.type()));
        }
        operand = copies.at(operand);
      }
      copies.emplace(*member, Builder(body).clone(*member, operands));
      effects |= member->effects();
      ordered = ordered || !member->effects().ordered().empty();
    }
    body.set_result(copies.at(root_));
    body.set_result_type(root_.type());
    body.set_effects(ordered ? effects - effect::unordered : effects);
    body.set_attr("kernel", true);
    return body;
  }

  Node root_;
  const SideTable<Node, Place>& places_;
  Type domain_;
  size_t outer_loops_ = 0;
  /// From the last to the first.
  Nodes members_;
  /// The members that leave the function; the others are copies.
  std::unordered_set<Node> moved_;
  size_t moved_barriers_ = 0;
  std::map<size_t, std::pair<Node, Walk>> wanted_;
};

bool can_be_root(Node node) {
  switch (role_of(node)) {
    case Role::Address:
    case Role::Renaming: return is_tiny(node.type()) && node.use_count() > 0;
    case Role::Reduction: return node.is(ops::reduce) || reduces_rows(node);
    case Role::Computed:
    case Role::Consumer: return true;
    default: return false;
  }
}

/// When a group is worth the time that a backend takes to compile it.
struct Threshold {
  int64_t least_saving = 0;
  /// What a size that is known only at run time counts as.
  int64_t unknown_dim = 0;
};

Nodes number_nodes(Function function, SideTable<Node, Place>& places) {
  Nodes nodes = function.body();
  Place place;
  for (const Node node : nodes) {
    places[node] = place;
    ++place.position;
    place.writes += node.effects().has(effect::write) ? 1 : 0;
    place.barriers += is_barrier(node) ? 1 : 0;
  }
  places[function.terminator()] = place;
  return nodes;
}

/// A loaded part of an array that is alive at a write would have the whole array copied. Copies just the part.
bool detach_parts(Function function, SideTable<Node, Place>& places) {
  bool changed = false;
  for (const Node load : number_nodes(function, places)) {
    if (!load.is(ops::load) || is_tiny(load.type()) ||
        !(load.operand(0).is(ops::index) || load.operand(0).is(ops::slice)))
      continue;
    const Nodes users = load.users();
    const size_t writes = places[load].writes;
    const auto outlasts = [&](Node user) {
      return user.op().has(GRAFT_OP_STRUCTURAL) || places[user].writes != writes;
    };
    if (std::none_of(users.begin(), users.end(), outlasts)) continue;
    const Node copy = Builder::after(load).apply(ops::copy, {load});
    load.replace_uses(copy);
    copy.set_operands({load});
    changed = true;
  }
  return changed;
}

bool fuse_function(Function function, Threshold threshold, SideTable<Node, Place>& places) {
  bool changed = threshold.least_saving == 0 && detach_parts(function, places);
  const Nodes nodes = number_nodes(function, places);
  // Where a large group does not pay, neither do its parts; growing one from each would be slow.
  constexpr size_t k_large_group = 16;
  std::unordered_set<Node> hopeless;
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    if (!node->exists() || role_of(*node) == Role::Outsider) continue;
    if (changed && node->use_count() == 0 && !node->effects().observable()) {
      node->erase();
    } else if (can_be_root(*node) && !hopeless.contains(*node)) {
      const Group group(*node, places);
      const bool pays = group.size() > 1 && group.saving(threshold.unknown_dim) >= threshold.least_saving;
      if (!pays && group.size() >= k_large_group) hopeless.insert(group.moved().begin(), group.moved().end());
      changed = (pays && group.commit()) || changed;
    }
  }
  return changed;
}

}  // namespace

Outcome fuse(Module module, Attr options) {
  const ControlFlow flow(module);
  // A program with loops starts a compiler anyway, so one more group costs it less.
  Threshold once{options["least_saving"].integer()};
  if (std::ranges::any_of(flow.blocks(), &BasicBlock::hot)) once = {once.least_saving / 4, k_typical_dim};
  SideTable<Node, Place> places;
  bool changed = false;
  for (const Function function : module.functions()) {
    if (function.attr("kernel")) continue;
    module.poll();
    changed |= fuse_function(function, flow.first_block(function).hot ? Threshold() : once, places);
  }
  return changed_if(changed);
}

}  // namespace graft::fusion
