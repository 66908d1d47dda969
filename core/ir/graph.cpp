#include "core/ir/graph.hpp"

#include <algorithm>

#include "core/ir/sized.hpp"

namespace graft::host {
namespace {

GraftTypeInfo plain_type(uint32_t kind) { return {sizeof(GraftTypeInfo), kind}; }

}  // namespace

Graph::NodeRecord& Graph::node(GraftNode id) const {
  if (find(id) == nullptr) broken_contract(text("node ", id.id, " does not exist or was erased"));
  return nodes_[id.id];
}

Graph::NodeRecord& Graph::application(GraftNode id) const {
  NodeRecord& record = node(id);
  if (record.kind != GRAFT_NODE_APPLICATION) broken_contract(text("node ", id.id, " is not an application"));
  return record;
}

Graph::FunctionRecord& Graph::function(GraftFunction id) const {
  if (!functions_.contains(id.id) || functions_[id.id].name.id == 0) {
    broken_contract(text("function ", id.id, " does not exist or was erased"));
  }
  return functions_[id.id];
}

// Functions

const std::vector<GraftFunction>& Graph::functions() {
  if (std::exchange(lists_erased_, false)) {
    std::erase_if(listed_, [&](GraftFunction id) { return functions_[id.id].name.id == 0; });
  }
  return listed_;
}

GraftFunction Graph::find_function(GraftAttr name) const {
  const auto found = names_.find(name.id);
  return found != names_.end() ? found->second : GraftFunction{};
}

GraftAttr Graph::claim_name(GraftAttr wanted, GraftFunction owner) {
  const std::string_view stem = interner_.string(wanted);
  if (stem.empty()) broken_contract("a function needs a name");
  GraftAttr name = wanted;
  while (!names_.emplace(name.id, owner).second) name = interner_.intern(text(stem, '.', ++last_suffix_[wanted.id]));
  return name;
}

GraftFunction Graph::create_function(GraftAttr name) {
  const GraftAttr unique = claim_name(name, {functions_.size()});
  const GraftFunction id{functions_.add()};
  FunctionRecord& record = functions_[id.id];
  record.name = unique;
  listed_.push_back(id);
  record.result_type = interner_.intern(plain_type(GRAFT_KIND_ANY));
  GraftTypeInfo type = plain_type(GRAFT_KIND_FUNCTION);
  type.function = id;
  record.value = constant(interner_.intern(type));
  record.first = record.terminator =
      add_node(GRAFT_NODE_APPLICATION, interner_.intern(plain_type(GRAFT_KIND_NEVER)), id);
  nodes_[record.terminator.id].op = return_op_;
  const GraftNode none = constant(interner_.intern(plain_type(GRAFT_KIND_NONE)));
  attach_operands(record.terminator, {&none, 1});
  return id;
}

void Graph::set(GraftFunction id, uint32_t field, uint32_t value) {
  FunctionRecord& record = function(id);
  const auto update = [&](uint32_t& target) { revision_ += std::exchange(target, value) != value ? 1 : 0; };
  switch (field) {
    case GRAFT_FIELD_TYPE: interner_.get(GraftType{value}); return update(record.result_type.id);
    case GRAFT_FIELD_ATTRS: interner_.expect({value}, GRAFT_ATTR_DICT); return update(record.attrs.id);
    case GRAFT_FIELD_EFFECTS: return update(record.effects);
    case GRAFT_FIELD_NAME:
      if (value == record.name.id) return;
      value = claim_name({value}, id).id;
      names_.erase(record.name.id);
      return update(record.name.id);
    default: broken_contract(text("a function has no field ", field));
  }
}

GraftNode Graph::add_parameter(GraftFunction id, GraftType type) {
  FunctionRecord& record = function(id);
  record.parameter_ids.push_back(add_node(GRAFT_NODE_PARAMETER, type, id));
  record.parameters = record.parameter_ids.data();
  ++record.parameter_count;
  return record.parameter_ids.back();
}

void Graph::set_parameters(GraftFunction id, std::span<const GraftNode> parameters) {
  FunctionRecord& record = function(id);
  std::vector<uint32_t> kept;
  kept.reserve(parameters.size());
  for (const GraftNode parameter : parameters) {
    const NodeRecord& info = node(parameter);
    if (info.kind != GRAFT_NODE_PARAMETER || info.function.id != id.id) {
      broken_contract(text("node ", parameter.id, " is not a parameter of the function"));
    }
    kept.push_back(parameter.id);
  }
  std::sort(kept.begin(), kept.end());
  if (std::adjacent_find(kept.begin(), kept.end()) != kept.end()) broken_contract("a parameter is listed twice");
  const auto is_kept = [&](GraftNode old) { return std::binary_search(kept.begin(), kept.end(), old.id); };
  for (const GraftNode old : record.parameter_ids) {
    if (!is_kept(old) && node(old).use_count != 0) broken_contract("a parameter that is still used was left out");
  }
  for (const GraftNode old : record.parameter_ids) {
    if (!is_kept(old)) nodes_[old.id].kind = 0;
  }
  record.parameter_ids = std::vector(parameters.begin(), parameters.end());
  record.parameters = record.parameter_ids.data();
  record.parameter_count = static_cast<uint32_t>(parameters.size());
  ++revision_;
}

void Graph::erase(std::span<const GraftFunction> ids) {
  lists_erased_ = true;
  std::vector<uint32_t> doomed;
  for (const GraftFunction id : ids) doomed.push_back(id.id);
  std::sort(doomed.begin(), doomed.end());
  std::vector<GraftNode> members;
  for (const GraftFunction id : ids) {
    const FunctionRecord& record = function(id);
    members.push_back(record.value);
    members.insert(members.end(), record.parameter_ids.begin(), record.parameter_ids.end());
    for (GraftNode at = record.first; at.id != 0; at = nodes_[at.id].next) members.push_back(at);
  }
  for (const GraftNode member : members) {
    const uint32_t owner = nodes_[member.id].function.id;
    for (uint32_t use = nodes_[member.id].first_use; use != 0; use = uses_[use].next) {
      const GraftFunction user = nodes_[uses_[use].user].function;
      if (user.id != owner && !std::binary_search(doomed.begin(), doomed.end(), user.id)) {
        broken_contract(text("a function to be erased is still used by '", interner_.string(function(user).name), "'"));
      }
    }
  }
  for (const GraftNode member : members) detach_operands(nodes_[member.id]);
  for (const GraftNode member : members) {
    give_up_operand_storage(nodes_[member.id]);
    nodes_[member.id].kind = 0;
  }
  for (const GraftFunction id : ids) {
    names_.erase(functions_[id.id].name.id);
    functions_[id.id] = {};
  }
  revision_ += ids.size();
}

// Nodes

GraftNode Graph::add_node(uint32_t kind, GraftType type, GraftFunction owner) {
  interner_.get(type);
  const GraftNode id{nodes_.add()};
  NodeRecord& record = nodes_[id.id];
  record.kind = kind;
  record.type = type;
  record.function = owner;
  revision_ += kind != GRAFT_NODE_CONSTANT ? 1 : 0;
  return id;
}

GraftNode Graph::constant(GraftType type) {
  const GraftTypeInfo& info = interner_.get(type);
  if ((info.flags & GRAFT_TYPE_KNOWN) == 0 && info.kind != GRAFT_KIND_TOKEN) {
    broken_contract("a constant needs a type that has exactly one value");
  }
  if (info.kind == GRAFT_KIND_FUNCTION) function(info.function);
  if (type.id >= constants_.size()) constants_.resize(size_t{type.id} * 2);
  if (constants_[type.id].id == 0) constants_[type.id] = add_node(GRAFT_NODE_CONSTANT, type, {});
  return constants_[type.id];
}

GraftNode Graph::create(const GraftApplication& info, const GraftNode* operands, GraftLocation location,
                        GraftNode before) {
  if (operands == nullptr && info.operand_count != 0) broken_contract("an application has a count but no operands");
  const std::span given(operands, info.operand_count);
  for (const GraftNode operand : given) node(operand);
  interner_.expect(info.attrs, GRAFT_ATTR_DICT);
  if (location.id != 0) interner_.get(location);
  const GraftNode id = add_node(GRAFT_NODE_APPLICATION, info.result, application(before).function);
  NodeRecord& record = nodes_[id.id];
  record.op = info.op;
  record.attrs = info.attrs;
  record.effects = info.effects;
  record.location = location;
  attach_operands(id, given);
  insert(id, before);
  return id;
}

void Graph::set(GraftNode id, uint32_t field, uint32_t value) {
  NodeRecord& record = node(id);
  if (record.kind == GRAFT_NODE_CONSTANT) broken_contract("a constant cannot be changed");
  const auto update = [&](uint32_t& target) { revision_ += std::exchange(target, value) != value ? 1 : 0; };
  switch (field) {
    case GRAFT_FIELD_TYPE: interner_.get(GraftType{value}); return update(record.type.id);
    case GRAFT_FIELD_ATTRS: interner_.expect({value}, GRAFT_ATTR_DICT); return update(application(id).attrs.id);
    case GRAFT_FIELD_NOTES: interner_.expect({value}, GRAFT_ATTR_DICT); return update(application(id).notes.id);
    case GRAFT_FIELD_EFFECTS: return update(application(id).effects);
    case GRAFT_FIELD_LOCATION:
      if (value != 0) interner_.get(GraftLocation{value});
      return update(record.location.id);
    default: broken_contract(text("a node has no field ", field));
  }
}

void Graph::move(GraftNode id, GraftNode before) {
  const NodeRecord& record = application(id);
  application(before);
  if (record.next.id == 0) broken_contract("a terminator cannot be moved");
  if (id.id == before.id) return;
  unlink(record);
  insert(id, before);
  ++revision_;
}

void Graph::erase(GraftNode id) {
  NodeRecord& record = application(id);
  if (record.next.id == 0) broken_contract("a terminator cannot be erased");
  if (record.use_count != 0) broken_contract(text("node ", id.id, " cannot be erased: it is still used"));
  detach_operands(record);
  give_up_operand_storage(record);
  unlink(record);
  record.kind = 0;
  ++revision_;
}

void Graph::insert(GraftNode id, GraftNode before) {
  NodeRecord& record = nodes_[id.id];
  NodeRecord& successor = nodes_[before.id];
  record.function = successor.function;
  record.next = before;
  record.previous = std::exchange(successor.previous, id);
  (record.previous.id != 0 ? nodes_[record.previous.id].next : functions_[record.function.id].first) = id;
}

void Graph::unlink(const NodeRecord& record) {
  nodes_[record.next.id].previous = record.previous;
  (record.previous.id != 0 ? nodes_[record.previous.id].next : functions_[record.function.id].first) = record.next;
}

// Use lists

size_t Graph::users(GraftNode id, std::span<GraftNode> out) const {
  const NodeRecord& record = node(id);
  // The list has the newest use first; callers get the oldest first.
  size_t position = record.use_count;
  for (uint32_t use = record.first_use; use != 0; use = uses_[use].next) {
    if (--position < out.size()) out[position] = {uses_[use].user};
  }
  return record.use_count;
}

void Graph::set_operands(GraftNode id, std::span<const GraftNode> operands) {
  NodeRecord& record = application(id);
  for (const GraftNode operand : operands) node(operand);
  if (record.next.id == 0 && operands.size() != 1) broken_contract("a terminator has one operand");
  detach_operands(record);
  attach_operands(id, operands);
  ++revision_;
}

void Graph::replace_uses(GraftNode id, GraftNode with) {
  NodeRecord& old = node(id);
  NodeRecord& replacement = node(with);
  while (id.id != with.id && old.first_use != 0) {
    const uint32_t use = old.first_use;
    const NodeRecord& user = nodes_[uses_[use].user];
    const_cast<GraftNode*>(user.operands)[use - user.own_uses] = with;
    unlink_use(use, old);
    link_use(use, replacement);
    ++revision_;
  }
}

void Graph::link_use(uint32_t use, NodeRecord& value) {
  uses_[use].previous = 0;
  uses_[use].next = std::exchange(value.first_use, use);
  uses_[uses_[use].next].previous = use;
  ++value.use_count;
}

void Graph::unlink_use(uint32_t use, NodeRecord& value) {
  const Use& link = uses_[use];
  (link.previous != 0 ? uses_[link.previous].next : value.first_use) = link.next;
  uses_[link.next].previous = link.previous;
  --value.use_count;
}

void Graph::attach_operands(GraftNode id, std::span<const GraftNode> operands) {
  NodeRecord& record = nodes_[id.id];
  const auto count = static_cast<uint32_t>(operands.size());
  if (count > record.capacity) {
    give_up_operand_storage(record);
    record.capacity = count;
    if (count < spares_.size() && !spares_[count].empty()) {
      record.operands = spares_[count].back().operands;
      record.own_uses = spares_[count].back().uses;
      spares_[count].pop_back();
    } else {
      record.operands = arena_.allocate<GraftNode>(count);
      record.own_uses = uses_.size();
      for (uint32_t i = 0; i < count; ++i) uses_.add();
    }
  }
  record.operand_count = count;
  for (uint32_t i = 0; i < count; ++i) {
    const_cast<GraftNode*>(record.operands)[i] = operands[i];
    uses_[record.own_uses + i].user = id.id;
    link_use(record.own_uses + i, nodes_[operands[i].id]);
  }
}

void Graph::detach_operands(NodeRecord& record) {
  for (uint32_t i = 0; i < record.operand_count; ++i) unlink_use(record.own_uses + i, nodes_[record.operands[i].id]);
  record.operand_count = 0;
}

void Graph::give_up_operand_storage(NodeRecord& record) {
  if (record.capacity != 0 && record.capacity < spares_.size()) {
    spares_[record.capacity].push_back({record.operands, record.own_uses});
  }
  record.capacity = 0;
}

}  // namespace graft::host
