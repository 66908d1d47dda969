// `convert-monads` turns the order of effects into data edges, so that later passes need know nothing of effects.
//
//   function @swap(%r, %v) {           function @swap(%r, %v, %m: token<memory>) {
//     %old = load(%r)                    %old = load(%r, %m)
//                                        %m1 = update_state(%m, %old)
//     %1 = store(%r, %v)         =>      %1 = store(%r, %v, %m1)
//                                        %m2 = update_state(%m1, %1)
//                                        %2 = depend(%old, %m2)
//     return %old }                      return %2 }
//
// A function's list is a valid order of its effects with or without tokens. So after a later pass has inserted an
// effect, the pass simply drops all tokens and threads them again.
#include <graft/calls.hpp>
#include <graft/ops.hpp>
#include <graft/plugin.hpp>
#include <graft/tokens.hpp>

namespace graft {
namespace {

constexpr Effects k_on_memory = effect::read | effect::write;
constexpr Effects k_on_io = effect::io | effect::fail;

class Converter {
 public:
  explicit Converter(Module module) : module_(module) {}

  Outcome run() {
    for (const SignatureGroup& group : signature_groups(module_)) {
      Effects shared;
      for (const Function function : group.functions) shared |= function.effects().ordered();
      for (const Function function : group.functions) {
        signatures_[function] = function.is_root() || function.attr("kernel") ? Effects() : shared;
      }
    }
    const std::vector<Function> functions = module_.functions();
    bool changed =
        !std::all_of(functions.begin(), functions.end(), [&](Function function) { return is_threaded(function); });
    if (changed) erase_tokens(module_);
    const bool threads = changed;
    for (const Function function : functions) {
      changed |= erase_unused(function);
      if (threads) thread(function);
    }
    return changed_if(changed);
  }

 private:
  /// The effects for which the node must take a token.
  Effects demands(Node node) const {
    Effects effects = node.effects().ordered();
    if (!node.is(ops::call)) return effects;
    for (const Function target : targets_of(node)) effects |= signatures_[target];
    return effects;
  }

  bool has_tokens(Range<Node> nodes, Effects effects) const {
    return (!effects.has(k_on_memory) || find_token(nodes, memory_type_)) &&
           (!effects.has(k_on_io) || find_token(nodes, io_type_));
  }

  bool is_threaded(Function function) const {
    for (Node node = function.first(); node; node = node.next()) {
      if (!has_tokens(node.tokens(), demands(node))) return false;
    }
    return has_tokens(function.parameters(), signatures_[function]);
  }

  static bool erase_unused(Function function) {
    bool changed = false;
    for (Node node = function.terminator().previous(); node;) {
      const Node visited = std::exchange(node, node.previous());
      if (visited.use_count() != 0 || visited.effects().observable()) continue;
      visited.erase();
      changed = true;
    }
    return changed;
  }

  /// One token on its way through a function.
  struct Chain {
    Node start;
    Node last;
    /// It has a write, or a failure, that the other chain does not wait for yet.
    bool is_ahead = false;
  };

  Chain begin_chain(Function function, Type token, Effects kinds) const {
    const Node start = signatures_[function].has(kinds) ? function.add_parameter(token) : module_.constant(token);
    return {start, start};
  }

  void advance(Chain& chain, const Builder& builder, Nodes awaited) const {
    awaited.insert(awaited.begin(), chain.last);
    chain.last = builder.create(ops::update_state, awaited, {}, chain.last.type());
  }

  /// In batches, since editing a node costs as much as it has operands.
  void await_reads(const Builder& builder) {
    constexpr std::ptrdiff_t k_batch = 32;
    for (auto next = reads_.begin(); next != reads_.end();) {
      const auto first = std::exchange(next, next + std::min(k_batch, reads_.end() - next));
      advance(memory_, builder, {first, next});
    }
    reads_.clear();
  }

  void thread(Function function) {
    memory_ = begin_chain(function, memory_type_, k_on_memory);
    io_ = begin_chain(function, io_type_, k_on_io);
    reads_.clear();
    for (const Node node : function.body()) {
      if (node.is(ops::call) && is_tail(node)) return give_tokens(node, true);
      give_tokens(node, false);
      take_tokens(node);
    }
    Nodes awaited{function.result()};
    for (const Chain* chain : {&memory_, &io_}) {
      if (chain->last != chain->start) awaited.push_back(chain->last);
    }
    if (awaited.size() > 1) function.set_result(Builder(function).create(ops::depend, awaited, {}, awaited[0].type()));
  }

  /// A tail call stays the result, so it also takes the tokens that the result would have depended on.
  void give_tokens(Node node, bool is_last) {
    const Effects effects = node.effects().ordered();
    const Effects demanded = demands(node);
    if (demanded.empty() && !is_last) return;
    const Builder builder = Builder::before(node);
    if (effects.has(effect::write)) await_reads(builder);
    // What was written before a failure stands, and nothing is written after it.
    if (effects.has(effect::write) && std::exchange(io_.is_ahead, false)) advance(memory_, builder, {io_.last});
    if (effects.has(effect::fail) && std::exchange(memory_.is_ahead, false)) advance(io_, builder, {memory_.last});
    Nodes operands = node.operands();
    if (demanded.has(k_on_memory) || (is_last && memory_.last != memory_.start)) operands.push_back(memory_.last);
    if (demanded.has(k_on_io) || (is_last && io_.last != io_.start)) operands.push_back(io_.last);
    node.set_operands(operands);
  }

  void take_tokens(Node node) {
    const Effects effects = node.effects().ordered();
    if (effects.empty()) return;
    const Builder builder = Builder::after(node);
    if (effects.has(effect::write)) {
      advance(memory_, builder, {node});
      memory_.is_ahead = !effects.has(k_on_io);
    } else if (effects.has(effect::read)) {
      reads_.push_back(node);
    }
    if (effects.has(k_on_io)) advance(io_, builder, {node});
    if (effects.has(effect::fail)) io_.is_ahead = !effects.has(k_on_memory);
  }

  Module module_;
  Type memory_type_ = module_.token_type(k_memory_token);
  Type io_type_ = module_.token_type(k_io_token);
  SideTable<Function, Effects> signatures_;
  Chain memory_;
  Chain io_;
  Nodes reads_;  // since the last write
};

}  // namespace
}  // namespace graft

GRAFT_PLUGIN("monad_converter", "1.0.0", plugin) {
  plugin.add_pass({.name = "convert-monads",
                   .help = "Threads state tokens, so that data edges alone order the effects.",
                   .needs = "typed effects-known !ordered",
                   .provides = "monadic",
                   .flags = GRAFT_PASS_IDEMPOTENT},
                  [](graft::Module module, graft::Attr) { return graft::Converter(module).run(); });
}
