#include "wide_integers.hpp"

#include <cmath>
#include <graft/ops.hpp>
#include <graft/ops/integers.hpp>
#include <graft/ops/products.hpp>

#include "integer_flow.hpp"

namespace graft::specializer {
namespace {

/// Exact for all words.
using Magnitude = long double;

constexpr auto k_largest_word = static_cast<Magnitude>(INT64_MAX);
/// What a counter or a size is taken to stay below.
constexpr Magnitude k_largest_count = 0x1p31L;
/// A constant factor up to this is no sign that a product is large.
constexpr Magnitude k_small_factor = 0x1p16L;
/// Each restart costs a whole analysis.
constexpr size_t k_most_integer_restarts = 4;

bool is_expansion(const Activation& activation) { return activation.is_inline && !activation.entry->body->is_inline; }
bool is_additive(Rule rule) { return rule == Rule::Sum || rule == Rule::Difference; }
bool is_multiplicative(Rule rule) { return rule == Rule::Product || rule == Rule::Power || rule == Rule::Shift; }

bool may_overflow(std::string_view symbol) {
  return symbol == "+" || symbol == "-" || symbol == "*" || symbol == "**" || symbol == "<<" || symbol == "//" ||
         symbol == "abs";
}

/// Also where the step is only one case of an operator on a union.
bool meets_large(Site site) {
  for (; is_operator(step_at(site).node); site = site.context->activation->caller) {
    if (std::ranges::any_of(operand_types(site), may_be_large)) return true;
    if (!is_expansion(*site.context->activation)) break;
  }
  return false;
}

/// The symbol of the operator that is the node's only user, or nothing.
std::string_view next_operator(Node& node) {
  if (node.use_count() != 1 || !is_operator(node.users()[0]) || node.users()[0].operands().size() != 2) return {};
  node = node.users()[0];
  return node.attr("operator").string();
}

/// Whether a product of words goes straight to `%` or `&`, perhaps through one sum.
bool is_cut_down_at_once(Node product, const Types& operands) {
  const auto is_int = [](Type type) { return is_python_word(type) && type.dtype() == DType::I64; };
  if (product.is(ops::integers::exact) || !std::ranges::all_of(operands, is_int) ||
      std::ranges::all_of(operands, &Type::is_known))
    return false;
  std::string_view symbol = next_operator(product);
  if (symbol == "+") symbol = next_operator(product);
  return symbol == "%" || symbol == "&";
}

Application as_chain(const Application& application) {
  const Module module = application.module();
  const Attr attrs = module.dict({{"operator", application.attr("operator")},
                                  {ops::integers::chain.op, application.op.name()},
                                  {ops::integers::chain.attrs, application.attrs}});
  return {module.op(ops::integers::chain), attrs, application.operands};
}

Magnitude combined(Rule rule, Magnitude a, Magnitude b) {
  constexpr Magnitude k_beyond_words = 128;
  switch (rule) {
    case Rule::Sum: return a + b;
    case Rule::Product: return a * b;
    case Rule::Power: return std::pow(a, std::min(b, k_beyond_words));
    case Rule::Shift: return a * std::exp2(std::min(b, k_beyond_words));
    default: return std::max(a, b);
  }
}

/// It errs towards true, which costs nothing since the result is then a constant.
bool is_known_to_overflow(std::string_view symbol, const Types& operands) {
  if (!std::ranges::all_of(operands, &Type::is_known)) return false;
  const auto size = [](Type type) { return std::fabs(static_cast<Magnitude>(*type.integer())); };
  const Rule rule = symbol == "*"    ? Rule::Product
                    : symbol == "**" ? Rule::Power
                    : symbol == "<<" ? Rule::Shift
                                     : Rule::Sum;
  return combined(rule, size(operands[0]), operands.size() > 1 ? size(operands[1]) : 0) > k_largest_word;
}

/// Applies the rule to one analysis. A *cycle* is a largest set of values that all come from each other.
class Search {
 public:
  Search(Module module, const std::vector<Context*>& contexts, Heap& heap) : flow_(contexts, heap) {
    for_each_step(contexts, [&](Site site) { note(site); });
    cycles_ = strong_components(module, flow_.sources());
    const size_t count = flow_.sources().size();
    cycle_of_.resize(count);
    sizes_.resize(count);
    for (size_t cycle = 0; cycle < cycles_.size(); ++cycle) {
      for (const size_t vertex : cycles_[cycle]) cycle_of_[vertex] = cycle;
    }
    is_reduced_ = reach(reduced_, [&](size_t vertex) {
      return rule_of(vertex) == Rule::Copy ? sources_of(vertex).size() == 1 && !flow_[vertex].is_stored
                                           : rule_of(vertex) != Rule::Residue;
    });
    for (size_t cycle = 0; cycle < cycles_.size(); ++cycle) visit(cycle);
    if (!found_.empty()) drop_words(contexts);
    found_.insert(found_.end(), overshooting_.begin(), overshooting_.end());
  }

  std::vector<Site> sites() const {
    std::vector<Site> all;
    for (const size_t vertex : found_) {
      if (flow_[vertex].site.context != nullptr) all.push_back(flow_[vertex].site);
    }
    return all;
  }

 private:
  struct Size {
    /// The magnitude that the value may have, and the one that the program's own constants give it.
    Magnitude possible = 0;
    Magnitude likely = 0;
  };

  Rule rule_of(size_t vertex) const { return flow_[vertex].rule; }
  const Vertices& sources_of(size_t vertex) const { return flow_.sources()[vertex]; }

  void note(Site site) {
    const std::string_view symbol = integer_operator(site);
    if (symbol.empty()) {
      // A loop over a range compares its counter by a primitive.
      if (step_at(site).form != Form::Other || !step_at(site).node.is(ops::less, ops::greater)) return;
      if (const auto stop = operand_types(site)[1].integer())
        stops_[flow_.operand_of(site, 0)] = std::fabs(static_cast<Magnitude>(*stop));
    } else if (may_overflow(symbol)) {
      flow_.result_of(site);
    } else if (symbol == "%" || symbol == "&") {
      reduced_.push_back(flow_.operand_of(site, 0));
      if (symbol == "&") reduced_.push_back(flow_.operand_of(site, 1));
    } else if ((symbol == "<" || symbol == "<=" || symbol == ">" || symbol == ">=") &&
               std::ranges::all_of(operand_types(site), is_python_word)) {
      const size_t left = flow_.operand_of(site, 0), right = flow_.operand_of(site, 1);
      note_comparison(left, right);
      note_comparison(right, left);
    }
  }

  /// `i * i <= n` bounds `i` too. A test of the sign bounds nothing.
  void note_comparison(size_t side, size_t bound) {
    if (rule_of(bound) == Rule::Constant && flow_[bound].constant <= 2) return;
    std::set<size_t> seen;
    for (Vertices work{side}; !work.empty();) {
      const size_t vertex = work.back();
      work.pop_back();
      if (!seen.insert(vertex).second) continue;
      comparisons_.emplace(vertex, bound);
      const Rule rule = rule_of(vertex);
      if (is_additive(rule) || is_multiplicative(rule) || (rule == Rule::Copy && flow_[vertex].is_passed))
        work.insert(work.end(), sources_of(vertex).begin(), sources_of(vertex).end());
    }
  }

  /// Marks the starts, and the sources of each marked value that `passes`.
  template <class Passes>
  std::vector<bool> reach(Vertices work, const Passes& passes) const {
    std::vector<bool> marks(flow_.sources().size());
    while (!work.empty()) {
      const size_t vertex = work.back();
      work.pop_back();
      if (marks[vertex]) continue;
      marks[vertex] = true;
      if (passes(vertex)) work.insert(work.end(), sources_of(vertex).begin(), sources_of(vertex).end());
    }
    return marks;
  }

  template <class Test>
  bool has(size_t cycle, const Test& test) const {
    return std::ranges::any_of(cycles_[cycle], test);
  }

  bool is_stored(size_t cycle) const {
    return has(cycle, [&](size_t vertex) { return flow_[vertex].is_stored; });
  }

  /// Whether the value is what a call has just returned.
  bool is_fresh_result(size_t vertex) const {
    for (size_t steps = 0; steps < sizes_.size() && !flow_[vertex].is_call; ++steps) {
      if (rule_of(vertex) != Rule::Copy || sources_of(vertex).size() != 1) break;
      vertex = sources_of(vertex)[0];
    }
    return flow_[vertex].is_call;
  }

  /// Whether the operator can multiply the magnitude on each turn round its cycle.
  bool grows(size_t vertex, bool is_in_memory) const {
    const Rule rule = rule_of(vertex);
    if (!is_additive(rule) && !is_multiplicative(rule)) return false;
    const size_t a = sources_of(vertex)[0], b = sources_of(vertex)[1];
    const bool has_a = cycle_of_[a] == cycle_of_[vertex], has_b = cycle_of_[b] == cycle_of_[vertex];
    // A recursion that adds up its calls and remembers none only counts them.
    if (is_additive(rule))
      return has_a && has_b && (is_in_memory || a == b || (!is_fresh_result(a) && !is_fresh_result(b)));
    if (has_a == has_b) return has_a;
    return rule != Rule::Product || sizes_[has_a ? b : a].possible > 1;
  }

  /// Whether some turns only divide, and the others multiply by constants, so that the value wanders up and down.
  bool wanders(size_t cycle, const Vertices& growing) const {
    const auto has_constant = [&](size_t vertex) {
      return std::ranges::any_of(sources_of(vertex), [&](size_t source) { return rule_of(source) == Rule::Constant; });
    };
    const auto keeps_size = [&](size_t vertex) {
      return cycle_of_[vertex] == cycle && !is_multiplicative(rule_of(vertex));
    };
    return std::ranges::all_of(growing, has_constant) && has(cycle, [&](size_t vertex) {
             return rule_of(vertex) == Rule::Quotient && reach(sources_of(vertex), keeps_size)[vertex];
           });
  }

  /// Whether the program itself shows that the cycle stays small, by what it compares or divides.
  bool is_kept_small(size_t cycle, const Vertices& growing) const {
    const bool only_adds = std::ranges::all_of(growing, [&](size_t vertex) { return is_additive(rule_of(vertex)); });
    // Such as the middle of two bounds.
    if (only_adds && has(cycle, [&](size_t vertex) { return rule_of(vertex) == Rule::Quotient; })) return true;
    if (!only_adds && wanders(cycle, growing)) return true;
    const bool is_in_memory = is_stored(cycle);
    return has(cycle, [&](size_t vertex) {
      const auto [first, last] = comparisons_.equal_range(vertex);
      return std::any_of(first, last, [&](const auto& comparison) {
        const bool is_own = reach({comparison.second}, [](size_t) { return true; })[vertex];
        // Sums that are compared with each other are lengths or costs, of which the best is kept.
        return is_own ? only_adds : !is_in_memory;
      });
    });
  }

  Size size_from_sources(size_t vertex, Size inside) const {
    const Rule rule = rule_of(vertex);
    if (rule == Rule::Constant) return {flow_[vertex].constant, flow_[vertex].constant};
    if (sources_of(vertex).empty()) return {rule == Rule::Size ? k_largest_count : k_largest_word, 1};
    std::optional<Size> all;
    for (const size_t source : sources_of(vertex)) {
      const Size size = cycle_of_[source] == cycle_of_[vertex] ? inside : sizes_[source];
      all = all ? Size{combined(rule, all->possible, size.possible), combined(rule, all->likely, size.likely)} : size;
    }
    return *all;
  }

  /// The size of what enters the cycle, or of a counter if it has sums.
  Size size_inside(size_t cycle) const {
    Size size;
    Magnitude count = 0;
    for (const size_t vertex : cycles_[cycle]) {
      if (is_additive(rule_of(vertex))) count = k_largest_count;
      for (const size_t source : sources_of(vertex)) {
        if (cycle_of_[source] == cycle) continue;
        size.possible = std::max(size.possible, sizes_[source].possible);
        if (!is_multiplicative(rule_of(vertex))) size.likely = std::max(size.likely, sizes_[source].likely);
      }
    }
    for (const size_t vertex : cycles_[cycle]) {
      if (const auto stop = stops_.find(vertex); stop != stops_.end()) count = stop->second;
    }
    return {std::max(size.possible, count), size.likely};
  }

  /// Whether the operator is wide by its own operands, apart from any cycle.
  bool is_likely_large(size_t vertex, Size size) const {
    const Rule rule = rule_of(vertex);
    if (rule == Rule::Fit) return true;
    if (!is_multiplicative(rule) || size.possible <= k_largest_word) return false;
    const auto is_small = [&](size_t source, Magnitude most) {
      return rule_of(source) == Rule::Constant && flow_[source].constant <= most;
    };
    const size_t a = sources_of(vertex)[0], b = sources_of(vertex)[1];
    if (rule == Rule::Product)
      return is_reduced_[vertex] && !is_small(a, k_small_factor) && !is_small(b, k_small_factor);
    return rule == Rule::Power || !is_small(b, std::log2(k_small_factor));
  }

  /// The sources of the cycle have been visited.
  void visit(size_t cycle) {
    Size inside;
    if (is_cycle(flow_.sources(), cycles_[cycle])) {
      Vertices growing;
      const bool is_in_memory = is_stored(cycle);
      std::ranges::copy_if(cycles_[cycle], std::back_inserter(growing),
                           [&](size_t vertex) { return grows(vertex, is_in_memory); });
      inside = size_inside(cycle);
      if (!growing.empty()) inside.possible = k_largest_word;
      if (!growing.empty() && !is_kept_small(cycle, growing))
        found_.insert(found_.end(), growing.begin(), growing.end());
    }
    for (const size_t vertex : cycles_[cycle]) {
      const Size size = size_from_sources(vertex, inside);
      if (is_likely_large(vertex, size)) found_.push_back(vertex);
      const bool is_too_large = size.likely > k_largest_word && flow_[vertex].site.context != nullptr;
      if (is_too_large) (rule_of(vertex) == Rule::Sum ? overshooting_ : found_).push_back(vertex);
      sizes_[vertex] = {std::min(size.possible, k_largest_word), std::min(size.likely, k_largest_word)};
    }
  }

  /// What becomes an index or the like, without being made smaller on the way, must be a word anyway.
  void drop_words(const std::vector<Context*>& contexts) {
    const std::vector<bool> must_be_word = reach(flow_.find_words(contexts), [&](size_t vertex) {
      const Rule rule = rule_of(vertex);
      if (rule == Rule::Difference) return rule_of(sources_of(vertex)[1]) == Rule::Constant;
      // A function may serve other callers too.
      return rule != Rule::Quotient && rule != Rule::Residue && !flow_[vertex].is_call;
    });
    std::erase_if(found_, [&](size_t vertex) { return must_be_word[vertex]; });
  }

  IntegerFlow flow_;
  /// The operands that `%` and `&` cut down.
  Vertices reduced_;
  std::vector<bool> is_reduced_;
  /// From a value to those that it is compared with.
  std::unordered_multimap<size_t, size_t> comparisons_;
  /// From the counter of a range to its known end.
  std::unordered_map<size_t, Magnitude> stops_;
  std::vector<Vertices> cycles_;
  Vertices cycle_of_;
  std::vector<Size> sizes_;
  Vertices found_;
  /// Sums with a constant such as `sys.maxsize`. Even an index may get that far, before a test ends its loop.
  Vertices overshooting_;
};

}  // namespace

std::optional<WideIntegers::Key> WideIntegers::key_of(Site site) {
  // The nodes of expansions are made anew by each analysis.
  while (is_expansion(*site.context->activation)) site = site.context->activation->caller;
  const Function function = site.context->activation->entry->body->function;
  if (function.attr("library") && !function.attr("wide_integers")) return std::nullopt;
  const uint32_t own = step_at(site).node.id();
  while (site.context->activation->is_inline) site = site.context->activation->caller;
  return Key{own, step_at(site).node.id()};
}

Application WideIntegers::applied(Site site, Application application) {
  const auto is_postponed = [](Type type) { return is_record(type, records::postponed_product); };
  if (std::ranges::any_of(application.operands, is_postponed)) return as_chain(application);
  const std::string_view symbol = integer_operator(site);
  const Op exact = may_overflow(symbol) ? application.module().find_op(ops::integers::exact) : Op();
  if (!exact) return application;
  bool is_wide = application.op.is(ops::integers::fit)
                     ? application.operands[0].is_known()
                     : meets_large(site) || is_known_to_overflow(symbol, application.operands);
  if (const auto key = is_wide || (wide_.empty() && !widens_all_) ? std::nullopt : key_of(site))
    is_wide = widens_all_ || wide_.contains(*key);
  if (!is_wide) return application;
  if (symbol == "*" && is_cut_down_at_once(step_at(site).node, application.operands)) return as_chain(application);
  return {exact, application.module().dict({{"operator", symbol}}), application.operands};
}

bool WideIntegers::reconsider(Module module, const std::vector<Context*>& contexts, Heap& heap) {
  if (restarts_ == k_most_integer_restarts || !module.find_op(ops::integers::exact)) return false;
  const size_t before = wide_.size();
  for (const Site site : Search(module, contexts, heap).sites()) {
    const bool is_wide_already = !step_at(site).node.is(ops::integers::fit) && meets_large(site);
    if (const auto key = is_wide_already ? std::nullopt : key_of(site)) wide_.insert(*key);
  }
  restarts_ += wide_.size() > before ? 1 : 0;
  return wide_.size() > before;
}

void blame_large_operand(Error& error, const Types& operands) {
  const auto has_large = [](Type operand) {
    const Range<Type> items = operand.children();
    return is_large(operand) || (operand.is(Kind::Tuple) &&
                                 std::any_of(items.begin(), items.end(), [](Type item) { return is_large(item); }));
  };
  if (error.kind >= ErrorKind::Raised || std::ranges::none_of(operands, has_large)) return;
  error = Error(ErrorKind::Raised, "OverflowError", text(k_needs_word, ": ", error.message), {}, error.location);
}

}  // namespace graft::specializer
