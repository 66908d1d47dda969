#include "core/ir/module.hpp"

#include <graft/lattice.hpp>
#include <graft/ops.hpp>
#include <unordered_set>

#include "core/ir/api.hpp"
#include "core/ir/graph.hpp"
#include "core/ir/signature.hpp"
#include "core/ir/sized.hpp"
#include "core/runtime/folder.hpp"

namespace graft::host {
namespace {

/// Finds the byte attributes that types and attributes refer to.
class BlobFinder {
 public:
  void visit(Type type) {
    if (!types_.insert(type).second) return;
    if (type.value()) attrs.insert(type.value());
    for (const Type child : type.children()) visit(child);
  }

  void visit(Attr attr) {
    if (!attr || !attrs.insert(attr).second) return;
    if (attr.kind() == GRAFT_ATTR_TYPE) visit(attr.type());
    if (attr.kind() == GRAFT_ATTR_LIST) {
      for (const Attr item : attr.items()) visit(item);
    } else if (attr.kind() == GRAFT_ATTR_DICT) {
      for (const auto& entry : attr.entries()) visit(entry.second);
    }
  }

  void visit(Function function) {
    visit(function.attrs());
    visit(function.result_type());
    for (const Node parameter : function.parameters()) visit(parameter.type());
    for (Node node = function.first(); node; node = node.next()) {
      visit(node.type());
      visit(node.attrs());
      visit(node.notes());
      for (const Node operand : node.operands()) visit(operand.type());
    }
  }

  std::unordered_set<Attr> attrs;

 private:
  std::unordered_set<Type> types_;
};

bool shares_value(Type a, Type b) {
  if (a.value()) return a.value() == b.value();
  return a.is_scalar() && is_symbol(a.as_dim()) && a.as_dim() == b.as_dim();
}

/// A rule that returns its operand's type means the element type and the shape, not that the operation changes nothing.
Type without_values_of(Range<Type> operands, Type result) {
  if (result.is(Kind::Tuple) || result.is(Kind::Union)) {
    return map_children(result, [&](Type child) { return without_values_of(operands, child); });
  }
  if (!result.value() && !result.is_scalar()) return result;
  const auto has_its_value = [&](Type operand) {
    return contains(operand, [&](Type part) { return shares_value(result, part); });
  };
  return std::any_of(operands.begin(), operands.end(), has_its_value) ? result.without_value() : result;
}

}  // namespace

ModuleStore::ModuleStore(std::shared_ptr<const Registry> registry)
    : GraftModule{&api_table()},
      registry_(std::move(registry)),
      interner_(std::make_unique<Interner>()),
      graph_(std::make_unique<Graph>(*interner_, registry_->find_op(ops::return_))),
      folder_(std::make_unique<Folder>(*this)),
      raw_error_(error_.raw()) {
  attrs = &interner_->attr_table();
  types = &interner_->type_table();
  ops = &registry_->op_table();
  functions = &graph_->function_table();
  nodes = &graph_->node_table();
}

ModuleStore::~ModuleStore() {
  folder_.reset();
  for (const OpenBackend& backend : backends_) {
    if (backend.definition->close != nullptr) backend.definition->close(backend.state);
  }
}

uint64_t ModuleStore::revision() const { return graph_->revision(); }

void ModuleStore::open_backend(std::string_view name, Attr options) {
  const auto* definition = registry_->find_backend(name);
  if (definition == nullptr) refuse(text("no loaded plugin defines the backend '", name, "'"));
  void* state = definition->data;
  if (definition->open != nullptr && definition->open(definition->data, this, options.raw(), &state) != GRAFT_OK) {
    throw take_error(definition->plugin);
  }
  backends_.push_back({definition, options, state});
}

void ModuleStore::drop_unused_constants() {
  if (interner_->large_blobs().empty()) return;
  BlobFinder finder;
  finder.visit(module().attrs());
  for (const Function function : module().functions()) finder.visit(function);
  std::vector<GraftAttr> unused = interner_->large_blobs();
  std::erase_if(unused, [&](GraftAttr blob) { return finder.attrs.contains({this, blob}); });
  interner_->drop_blobs(unused);
}

const OpEntry& ModuleStore::op_entry(GraftOp op) const {
  if (op.id == 0 || op.id > registry_->ops().size()) broken_contract(text("there is no operation with id ", op.id));
  return registry_->ops()[op.id - 1];
}

void ModuleStore::infer(GraftApplication& application) {
  count_work();
  const OpEntry& op = op_entry(application.op);
  check_application(op, application.operand_count, {this, application.attrs});
  const bool structural = (op.flags & GRAFT_OP_STRUCTURAL) != 0;
  application.effects = op.infer != nullptr ? op.effects : effect::all.bits();
  bool typed = op.infer != nullptr;
  bool known = true;
  const Range<Type> operands(this, application.operands, application.operand_count);
  for (const Type operand : operands) {
    const bool open = operand.is(Kind::Any) || (operand.is(Kind::Union) && (op.flags & GRAFT_OP_ACCEPTS_UNIONS) == 0);
    typed = typed && (structural || !open) && !operand.is(Kind::Never);
    known = known && operand.is_known();
  }
  if (!typed) {
    application.result = module().any_type().raw();
    return;
  }
  if (op.infer(op.data, this, &application) != GRAFT_OK) throw take_error(op.plugin);
  interner_->get(application.result);
  if (!structural && (op.flags & (GRAFT_OP_FORWARDS_VALUES | GRAFT_OP_CHECK)) == 0) {
    application.result = without_values_of(operands, {this, application.result}).raw();
  }
  if (structural || (application.effects & ~uint32_t{GRAFT_EFFECT_FAIL}) != 0) return;
  if (known) folder_->fold(application);
  if (application.effects != 0 && (op.flags & GRAFT_OP_CHECK) == 0 &&
      module().attr("unordered_failures").boolean(false)) {
    application.effects |= GRAFT_EFFECT_UNORDERED;
  }
}

GraftFunction ModuleStore::expand(const GraftApplication& application) {
  const OpEntry& op = op_entry(application.op);
  if (op.expand == nullptr) broken_contract(text("'", op.name, "' has no expansion"));
  check_application(op, application.operand_count, {this, application.attrs});
  const GraftFunction function = graph_->create_function(interner_->intern(op.name));
  for (const GraftType type : std::span(application.operands, application.operand_count)) {
    graph_->add_parameter(function, type);
  }
  if (op.expand(op.data, this, &application, function) != GRAFT_OK) throw take_error(op.plugin);
  return function;
}

void ModuleStore::record(Error error) {
  error_ = std::move(error);
  raw_error_ = error_.raw();
}

Error ModuleStore::take_error(std::string_view plugin) {
  Error error = error_;
  forget_error();
  if (error.kind != ErrorKind::Contract && error.kind != ErrorKind::Internal) return error;
  if (error.message.empty()) error.message = "it failed without saying why";
  if (!error.message.starts_with("plugin '")) error.message = text("plugin '", plugin, "': ", error.message);
  return error;
}

}  // namespace graft::host
