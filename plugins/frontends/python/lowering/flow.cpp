// Blocks, and the variables that pass between them.
#include "flow.hpp"

#include <graft/ops.hpp>
#include <graft/ops/failures.hpp>

#include <utility>

#include "records.hpp"

namespace graft::python {
namespace {

/// Live variables times blocks. Far more than real code has, and little enough to refuse in seconds.
constexpr size_t k_max_block_parameters = 4'000'000;

}  // namespace

Flow::Flow(Function entry, Slot first_free_slot)
    : module_(entry.module()), unbound_(make_marker(module_, records::unbound)), next_slot_(first_free_slot) {
  open_.push_back(&blocks_.emplace_back(Block{.function = entry, .is_numbered = true}));
  block_of_.emplace(entry, open_[0]);
}

Builder Flow::builder(Location location) { return Builder(current().function, location); }

Node Flow::here(Node value) {
  if (value.is_constant() || value.function() == current().function) return value;
  const auto [found, is_new] = temporaries_.try_emplace(value, next_slot_);
  if (is_new) values_.emplace(key(*block_of_.at(value.function()), next_slot_++), value);
  return read(found->second);
}

void Flow::write(Slot slot, Node value) {
  const Node local = here(value);
  values_[key(current(), slot)] = local;
}

void Flow::write_perhaps_unbound(Slot slot, Node value) {
  write(slot, value);
  perhaps_unbound_.insert(value);
}

Node Flow::read(Slot slot) { return read_in(current(), slot); }

Node Flow::read_in(Block& block, Slot slot) {
  if (const auto found = values_.find(key(block, slot)); found != values_.end()) return found->second;
  if (block.index == 0) return unbound_;
  if (wanted_.size() > k_max_block_parameters) {
    refuse("the function has too many variables that live across too many branches", "split it into smaller functions",
           block.predecessors[0]->location);
  }
  for (Block* taker : {&block, block.sibling}) {
    if (taker == nullptr) continue;
    taker->parameters.push_back(slot);
    values_.try_emplace(key(*taker, slot), taker->function.add_parameter(module_.any_type()));
  }
  wanted_.emplace_back(&block, slot);
  return values_.at(key(block, slot));
}

Node Flow::read_checked(Slot slot, Location location, std::string_view error, std::string_view name) {
  const Node value = read(slot);
  if (value == unbound_) return builder(location).untyped(ops::py::bound, {value}, {{"error", error}, {"name", name}});
  if (value.is_parameter() && checked_.insert(value).second) {
    checked_reads_.push_back({value, &current(), current().function.terminator().previous(), location, error, name});
  }
  return value;
}

Flow::Block* Flow::new_block(std::string_view purpose) {
  module_.poll();
  const auto index = static_cast<uint32_t>(blocks_.size());
  const Function function = module_.create_function(text(blocks_.front().function.name(), '.', purpose, index));
  return block_of_[function] = &blocks_.emplace_back(Block{.function = function, .index = index});
}

/// Blocks are numbered as they are first written to, which is in source order.
void Flow::number(Block& block) {
  if (!std::exchange(block.is_numbered, true)) block.function.set_attrs(module_.dict({{"block", ++next_number_}}));
}

Flow::Block& Flow::current() {
  if (open_.size() > 1 || open_.at(0)->stays_empty) join(meeting_place_);
  if (protection_ == 0 && open_[0]->protection != 0) join(meeting_place_);
  if (open_[0]->protection != protection_) {
    // The handler's block is a sibling of the protected one, so it gets the slots as they are at that block's start.
    Block& source = *open_[0];
    source.condition = Builder(source.function, meeting_place_).untyped(ops::catch_point, {});
    end_with_branch(source, meeting_place_, *handler_, open_);
    open_[0]->protection = protection_;
  }
  number(*open_[0]);
  return *open_[0];
}

void Flow::set_handler(Exits* handler) {
  handler_ = handler;
  protection_ = handler == nullptr ? 0 : ++protection_count_;
}

std::pair<Flow::Block*, Node> Flow::capture(Location location) {
  // A block's slots are known only as they are at its end.
  Block& source = current();
  source.captured = new_block("resume");
  source.captured->predecessors.push_back(&source);
  source.closure = builder(location).untyped(ops::partial, {source.captured->function.value()});
  join(location);
  return {source.captured, source.closure};
}

void Flow::resume(Block* block, Slot slot) {
  // It is called, so it must not have the attribute of a block.
  block->is_numbered = true;
  values_[key(*block, slot)] = block->function.add_parameter(module_.any_type());
  open_ = {block};
}

void Flow::branch(Node condition, Location location, Exits& if_true, Exits& if_false) {
  Block& source = current();
  source.condition = here(condition);
  end_with_branch(source, location, if_true, if_false);
}

void Flow::end_with_branch(Block& source, Location location, Exits& if_true, Exits& if_false) {
  Block* taken = new_block("then");
  Block* other = new_block("else");
  taken->sibling = other;
  other->sibling = taken;
  other->predecessors.push_back(&source);
  jump(taken, location);
  if_true.push_back(taken);
  if_false.push_back(other);
}

void Flow::leave(Exits& exits) {
  exits.insert(exits.end(), open_.begin(), open_.end());
  open_.clear();
}

void Flow::merge(const Exits& exits, Location location) {
  open_.insert(open_.begin(), exits.begin(), exits.end());
  meeting_place_ = location;
}

Flow::Block* Flow::join(Location location) {
  Block* target = new_block("join");
  jump(target, location);
  number(*target);
  open_.push_back(target);
  return target;
}

void Flow::jump(Block* target, Location location) {
  for (Block* source : open_) {
    number(*source);
    source->target = target;
    source->location = location;
  }
  leave(target->predecessors);
}

void Flow::return_value(Node value) {
  // A call that may fail must not become a tail call, which would be a jump.
  if (!value.is_constant()) value = handler_ != nullptr ? module_.constant(module_.none_type()) : here(value);
  for (Block* block : open_) {
    number(*block);
    block->function.set_result(value);
  }
  open_.clear();
}

Nodes Flow::arguments_for(const Block& source, const Block& target, Node callee) const {
  Nodes operands{callee};
  for (const Slot slot : target.parameters) {
    const auto found = values_.find(key(source, slot));
    operands.push_back(found == values_.end() ? unbound_ : found->second);
  }
  return operands;
}

void Flow::emit_jump(const Block& block) {
  const Builder at(block.function, block.location);
  Node callee = block.target->function.value();
  if (block.condition)
    callee = at.untyped(ops::switch_, {block.condition, block.target->sibling->function.value(), callee});
  at.finish(at.untyped(ops::call, arguments_for(block, *block.target, callee)));
  if (block.captured == nullptr) return;
  const Function resumed = block.captured->function;
  Nodes parameters = resumed.parameters();
  std::rotate(parameters.begin(), parameters.begin() + 1, parameters.end());
  resumed.set_parameters(parameters);
  block.closure.set_operands(arguments_for(block, *block.captured, resumed.value()));
}

/// Follows unbound values forward through the jumps, and checks them where they are first read.
void Flow::propagate_unbound() {
  // Any block may be the first to pass one on, after a `del`.
  std::vector<const Block*> work;
  for (auto block = blocks_.rbegin(); block != blocks_.rend(); ++block) work.push_back(&*block);
  while (!work.empty()) {
    const Block& block = *work.back();
    work.pop_back();
    if (block.target == nullptr) continue;
    for (const Block* target : {block.target, block.target->sibling, block.captured}) {
      const bool is_captured = target != nullptr && target == block.captured;
      const Range<Node> arguments = (is_captured ? block.closure : block.function.result()).operands().drop(1);
      bool has_changed = false;
      for (size_t index = 0; target != nullptr && index < arguments.size(); ++index) {
        const Node argument = arguments[index];
        if (argument != unbound_ && (!may_be_unbound(argument) || checked_.contains(argument))) continue;
        has_changed = perhaps_unbound_.insert(target->function.parameter(index)).second || has_changed;
      }
      if (has_changed) work.push_back(target);
    }
  }
  // Later reads first, so that checks which share a place end up in the order of their reads.
  for (auto read = checked_reads_.rbegin(); read != checked_reads_.rend(); ++read) {
    if (!may_be_unbound(read->value)) continue;
    const Builder at = (read->after ? Builder::after(read->after) : Builder::after(read->value)).at(read->location);
    const Node check = at.untyped(ops::py::bound, {read->value}, {{"error", read->error}, {"name", read->name}});
    for (const Node user : read->value.users()) {
      // A closure may capture the value before the read, and checks it itself.
      if (user == check || user.is(ops::partial)) continue;
      Nodes operands = user.operands();
      std::replace(operands.begin(), operands.end(), read->value, check);
      user.set_operands(operands);
    }
  }
}

void Flow::finish() {
  for (size_t next = 0; next < wanted_.size(); ++next) {
    const auto [block, slot] = wanted_[next];
    for (Block* predecessor : block->predecessors) read_in(*predecessor, slot);
  }
  for (const Block& block : blocks_) {
    if (block.target != nullptr) emit_jump(block);
  }
  propagate_unbound();
}

}  // namespace graft::python
