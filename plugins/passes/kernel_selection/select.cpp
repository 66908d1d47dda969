// `select-kernels` notes on each operation the first backend of the pipeline that can run it, and why the ones before
// it could not. A pin names the backend outright.
//
//   %1 = erf(%0) : f16[8]     =>     %1 = erf(%0) : f16[8] notes {backend = "reference", fallback = "cpu: ..."}
//
// A large cast that only reductions read is absorbed by them: each becomes a `cast_reduce`, if its backend has that and
// got the cast too. So the sum of an array of bools, or of a broadcast view, needs no array of its own.
#include <graft/ops.hpp>
#include <map>
#include <unordered_map>

#include "passes.hpp"

namespace graft::kernel_selection {
namespace {

/// Whether it works on the elements of tensors. All else runs anywhere at no cost, and is no fallback.
bool computes(const Application& application) {
  const auto is_tensor = [](Type type) { return type.is_tensor(); };
  return !application.op.has(GRAFT_OP_VIEW | GRAFT_OP_SHAPE_ONLY) &&
         (application.result.is_tensor() ||
          std::any_of(application.operands.begin(), application.operands.end(), is_tensor));
}

/// The option `pin`. A key is a node's name in a model, `file:line` without the folders, or an operation.
class Pins {
 public:
  explicit Pins(Module module, Attr option) {
    const Range<Attr> backends = module.backends();
    for (const auto& [key, backend] : option.entries()) {
      if (std::find(backends.begin(), backends.end(), backend) == backends.end()) {
        refuse(text("'", key, "' is pinned to '", backend.string(), "', which is not a backend of the pipeline"));
      }
      pins_.emplace(key, Pin{backend});
    }
  }

  /// The backend, or absent.
  Attr find(Node node) {
    if (pins_.empty() || !computes(node.application())) return {};
    for (const std::string& key : {place_of(node.location()), std::string(node.op().name())}) {
      const auto found = pins_.find(key);
      if (found == pins_.end()) continue;
      found->second.used = true;
      return found->second.backend;
    }
    return {};
  }

  void warn_of_unused(Module module) const {
    for (const auto& [key, pin] : pins_) {
      if (!pin.used) module.log(GRAFT_LOG_WARNING, text("the pin '", key, "' matches no work on tensors"));
    }
  }

 private:
  struct Pin {
    Attr backend;
    bool used = false;
  };

  /// A label has the name in quotes.
  static std::string place_of(Location location) {
    if (!location) return {};
    if (location.line() != 0) return text(location.file().substr(location.file().rfind('/') + 1), ':', location.line());
    const std::string_view label = location.label();
    const size_t start = label.find('\'') + 1;
    return std::string(start == 0 ? label : label.substr(start, label.rfind('\'') - start));
  }

  std::map<std::string, Pin> pins_;
};

Attr choose_pinned(Node node, Attr backend) {
  const std::string_view objection = node.module().objection(backend, node.application());
  if (!objection.empty()) {
    refuse(text("'", node.op().name(), "' is pinned to '", backend.string(), "', but ", objection),
           "change the option 'pin' of the pass 'select-kernels'", node.location());
  }
  return node.module().dict({{"backend", backend}, {"pinned", true}});
}

Attr choose(Node node, bool allows_fallback) {
  const Module module = node.module();
  const Application application = node.application();
  std::string objections;
  for (const Attr backend : module.backends()) {
    const std::string_view objection = module.objection(backend, application);
    if (objection.empty()) {
      const bool fell_back = !objections.empty() && computes(application);
      return module.dict({{"backend", backend}, {"fallback", fell_back ? module.literal(objections) : Attr()}});
    }
    objections += text(objections.empty() ? "" : "; ", backend.string(), ": ", objection);
    if (!allows_fallback && computes(application)) {
      refuse(text("'", node.op().name(), "' would fall back (", objections, ")"),
             "pin it to a backend, or set the option 'fallback' of the pass 'select-kernels' to true", node.location());
    }
  }
  refuse(text("no backend can run '", node.op().name(), "' (", objections, ")"),
         "add a backend that can to the pipeline", node.location());
}

Attr with_choice(Attr notes, Attr choice) {
  if (!notes) return choice;
  for (const char* key : {"backend", "fallback", "pinned"}) notes = notes.with(key, choice[key]);
  return notes;
}

/// Such a function is run as a whole by that operation's kernel, which may not know `cast_reduce`.
bool is_body_of_operation(Function function) {
  const Nodes users = function.value().users();
  return std::any_of(users.begin(), users.end(), [](Node user) { return !user.op().has(GRAFT_OP_STRUCTURAL); });
}

/// All nodes have their backends. Returns whether the reduction was replaced.
bool absorb_cast(Node reduction) {
  constexpr int64_t k_fewest_elements = int64_t{1} << 16;
  const Module module = reduction.module();
  const Node cast = reduction.operand(0);
  if (!cast.is(ops::cast) || !cast.tokens().empty() || !cast.type().is_tensor() ||
      cast.type().element_count().value_or(k_fewest_elements) < k_fewest_elements) {
    return false;
  }
  // A mean also asks for the sizes, which the cast's operand has too.
  const auto reads_sizes = [](Node user) { return user.is(ops::dim, ops::shape); };
  if (!std::ranges::all_of(cast.users(), [&](Node user) { return user.is(ops::reduce) || reads_sizes(user); }))
    return false;
  const Attr backend = reduction.notes()["backend"];
  if (cast.notes()["backend"] != backend || cast.notes()["pinned"] || reduction.notes()["pinned"]) return false;
  if (cast.operand(0).type().is_mutable() || is_body_of_operation(reduction.function())) return false;
  Nodes operands = reduction.operands();
  operands[0] = cast.operand(0);
  const Node both =
      Builder::before(reduction).create(ops::cast_reduce, operands, reduction.attrs().with("dtype", cast.attr("dtype")),
                                        reduction.type(), reduction.effects());
  if (!module.objection(backend, both.application()).empty()) {
    both.erase();
    return false;
  }
  both.set_notes(reduction.notes());
  reduction.replace(both);
  if (std::ranges::all_of(cast.users(), reads_sizes)) cast.replace(cast.operand(0));
  return true;
}

}  // namespace

Outcome select_kernels(Module module, Attr options) {
  Pins pins(module, options["pin"]);
  std::unordered_map<std::u32string, Attr> chosen;
  Nodes reductions;
  bool changed = false;
  for (const Function function : module.functions()) {
    for (Node node = function.first(); node; node = node.next()) {
      if (node.op().has(GRAFT_OP_STRUCTURAL)) continue;
      const Attr pinned = pins.find(node);
      Attr& choice = chosen[node.application().key() + char32_t{pinned.id()}];
      if (!choice) choice = pinned ? choose_pinned(node, pinned) : choose(node, options["fallback"].boolean());
      const Attr notes = with_choice(node.notes(), choice);
      changed |= notes != node.notes();
      node.set_notes(notes);
      if (node.is(ops::reduce)) reductions.push_back(node);
    }
  }
  for (const Node reduction : reductions) changed |= absorb_cast(reduction);
  pins.warn_of_unused(module);
  return changed_if(changed);
}

}  // namespace graft::kernel_selection
