// Python's rules for matching arguments with parameters.
#include "signature.hpp"

#include <graft/ops.hpp>
#include <unordered_map>

#include "library.hpp"

namespace graft::python {
namespace {

class Binding {
 public:
  Binding(const Builder& builder, Node callee)
      : builder_(builder),
        callee_(callee),
        signature_(callee.type().function().attr("signature")),
        parameters_(signature_["parameters"].items()),
        values_(parameters_.size()) {}

  Nodes bind(Arguments arguments) {
    const Node rest = arguments.spread ? resolve_spread(arguments) : Node();
    bind_positional(arguments.positional);
    if (rest) {
      Node& variadic = values_[positional_count()];
      variadic = variadic ? builder_.untyped(ops::py::binary, {variadic, rest}, {{"operator", "+"}}) : rest;
    }
    if (!arguments.keywords.empty()) bind_keywords(arguments);
    if (table_) bind_table();
    for (size_t index = 0; index < values_.size(); ++index) {
      if (!values_[index]) values_[index] = fallback(parameters_[index].string());
    }
    return values_;
  }

 private:
  [[noreturn]] void fail(const std::string& problem) const {
    const Function function = callee_.type().function();
    const std::string_view name = function.attr("library")
                                      ? function.name()
                                      : signature_["qualified_name"].string(signature_["name"].string(function.name()));
    const std::string message = text(name, "() ", problem);
    // The real function may well take what the library's does not. The methods of built-in types are complete.
    if (function.attr("inline") && !function.name().starts_with("builtins._"))
      refuse(message, "graft supports the common arguments of this function only");
    type_error(message);
  }

  size_t positional_count() const { return static_cast<size_t>(signature_["positional"].integer()); }

  bool is_variadic() const {
    const std::string_view next =
        positional_count() < parameters_.size() ? parameters_[positional_count()].string() : "";
    return next.starts_with('*') && !next.starts_with("**");
  }

  Node resolve_spread(Arguments& arguments) const {
    size_t count = 0;
    for (size_t index = arguments.positional.size(); index < positional_count(); ++index, ++count) {
      const std::string_view name = parameters_[index].string();
      if (std::find(arguments.keywords.begin(), arguments.keywords.end(), name) != arguments.keywords.end()) break;
      if (signature_["defaults"][name]) {
        refuse(text("* of a run-time length may or may not give the parameter '", name, "' a value"),
               "pass it by keyword");
      }
    }
    return take_from_spread(builder_, arguments, count,
                            is_variadic() && arguments.positional.size() + count >= positional_count());
  }

  void bind_positional(const Nodes& given) {
    const size_t count = positional_count();
    std::copy_n(given.begin(), std::min(count, given.size()), values_.begin());
    if (given.size() <= count) return;
    if (!is_variadic()) {
      const auto required = std::ranges::count_if(parameters_.take(count),
                                                  [&](Attr name) { return !signature_["defaults"][name.string()]; });
      const std::string least = std::cmp_equal(required, count) ? "" : text("from ", required, " to ");
      fail(text("takes ", least, count, " positional argument", count == 1 && least.empty() ? "" : "s", " but ",
                given.size(), given.size() == 1 ? " was given" : " were given"));
    }
    values_[count] = builder_.tuple({given.begin() + static_cast<std::ptrdiff_t>(count), given.end()});
  }

  void bind_keywords(const Arguments& arguments) {
    std::unordered_map<std::string_view, size_t> positions;
    for (auto index = static_cast<size_t>(signature_["positional_only"].integer()); index < values_.size(); ++index) {
      positions.emplace(parameters_[index].string(), index);
    }
    const bool takes_others = !parameters_.empty() && parameters_.back().string().starts_with("**");
    for (size_t index = 0; index < arguments.keywords.size(); ++index) {
      const std::string_view keyword = arguments.keywords[index];
      if (keyword == k_table_of_keywords) {
        table_ = arguments.keyword_values[index];
        continue;
      }
      const auto found = keyword.starts_with('*') ? positions.end() : positions.find(keyword);
      if (found == positions.end()) {
        if (!takes_others) fail(text("got an unexpected keyword argument '", keyword, "'"));
        others_.keywords.push_back(keyword);
        others_.keyword_values.push_back(arguments.keyword_values[index]);
      } else if (values_[found->second]) {
        fail(text("got multiple values for argument '", keyword, "'"));
      } else {
        values_[found->second] = arguments.keyword_values[index];
      }
    }
  }

  void bind_table() {
    const Node rest = call_builtin(builder_, "_table_copy", {table_});
    Nodes given;
    for (const std::string_view keyword : others_.keywords) given.push_back(builder_.string(keyword));
    for (auto index = static_cast<size_t>(signature_["positional_only"].integer()); index < values_.size(); ++index) {
      const std::string_view name = parameters_[index].string();
      if (name.starts_with('*')) continue;
      given.push_back(builder_.string(name));
      if (values_[index]) continue;
      values_[index] = signature_["defaults"][name]
                           ? call_builtin(builder_, "_take_keyword_or", {rest, given.back(), fallback(name)})
                           : call_builtin(builder_, "_take_keyword", {rest, given.back()});
    }
    const bool takes_others = !parameters_.empty() && parameters_.back().string().starts_with("**");
    call_builtin(builder_, "_check_keywords", {rest, builder_.tuple(given), builder_.boolean(takes_others)});
    if (!takes_others) return;
    const Node written = make_dict(builder_, others_.keywords, others_.keyword_values);
    values_.back() = call_builtin(builder_, "_table__ror", {rest, written});
  }

  /// Python lists the positional ones if any is missing, and else those that only a keyword gives.
  [[noreturn]] void fail_for_missing() const {
    Names missing;
    std::string_view kind = "positional";
    for (size_t index = 0; index < parameters_.size(); ++index) {
      const std::string_view name = parameters_[index].string();
      const bool ends_positional = std::cmp_equal(index, signature_["positional"].integer());
      if (ends_positional && !missing.empty()) break;
      if (ends_positional) kind = "keyword-only";
      if (!name.starts_with('*') && !values_[index] && !signature_["defaults"][name]) missing.push_back(name);
    }
    std::string list;
    for (size_t index = 0; index < missing.size(); ++index) {
      if (index > 0) list += missing.size() == 2 ? " and " : index + 1 == missing.size() ? ", and " : ", ";
      list += text("'", missing[index], "'");
    }
    fail(text("missing ", missing.size(), " required ", kind,
              missing.size() == 1 ? " argument: " : " arguments: ", list));
  }

  Node fallback(std::string_view parameter) const {
    if (parameter.starts_with("**")) {
      const Node dict = make_dict(builder_, others_.keywords, others_.keyword_values);
      return callee_.type().function().attr("library") ? dict : builder_.untyped(ops::py::keywords, {dict});
    }
    if (parameter.starts_with('*')) return builder_.tuple({});
    const Attr found = signature_["defaults"][parameter];
    if (!found) fail_for_missing();
    return found.kind() == GRAFT_ATTR_TYPE ? builder_.constant(found.type()) : builder_.item(callee_, found.integer());
  }

  const Builder& builder_;
  Node callee_;
  Attr signature_;
  Range<Attr> parameters_;
  Nodes values_;
  Arguments others_;
  Node table_;
};

}  // namespace

Node call_function(const Builder& builder, Node callee, const Arguments& arguments) {
  Nodes operands = Binding(builder, callee).bind(arguments);
  operands.insert(operands.begin(), callee);
  return builder.untyped(
      callee.type().function().name().starts_with("numpy.") ? OpName(ops::np::call) : OpName(ops::call), operands);
}

Node call_generic(const Builder& builder, Node callee, const Arguments& arguments) {
  Node positional = builder.tuple(arguments.positional);
  if (arguments.spread)
    positional = builder.untyped(ops::py::binary, {positional, arguments.spread}, {{"operator", "+"}});
  return builder.untyped(
      ops::py::call,
      {callee, positional, make_record(builder, records::keywords, arguments.keyword_values, arguments.keywords)});
}

Node take_from_spread(const Builder& builder, Arguments& arguments, size_t count, bool leaves_rest) {
  const Node spread = std::exchange(arguments.spread, {});
  if (count == 0 && leaves_rest) return spread;
  const auto star = static_cast<int64_t>(count);
  const Node items = builder.untyped(
      ops::py::unpack, {spread},
      {{"count", star + (leaves_rest ? 1 : 0)}, {"star", leaves_rest ? star : -1}, {"error", "TypeError"}});
  for (int64_t index = 0; index < star; ++index) arguments.positional.push_back(builder.item(items, index));
  return leaves_rest ? make_open_tuple(builder, builder.item(items, star)) : Node();
}

Node make_dict(const Builder& builder, const Names& keys, const Nodes& values) {
  Nodes cells;
  for (const Node value : values) cells.push_back(builder.untyped(ops::ref, {value}));
  return make_record(builder, records::dict, cells, keys);
}

}  // namespace graft::python
