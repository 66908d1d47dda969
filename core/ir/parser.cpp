// Reads the text form. For text that people write, a step's type may be left out: it is then inferred with its
// effects, or left to the pass that types the module.
#include <graft/builder.hpp>
#include <graft/ops.hpp>
#include <graft/records.hpp>

#include <optional>
#include <unordered_map>

#include "core/ir/scanner.hpp"
#include "core/ir/text.hpp"

namespace graft::host {
namespace {

constexpr int k_max_depth = 200;

class Parser {
 public:
  Parser(Module module, std::string_view source, std::string_view file, std::vector<Attr> blobs)
      : module_(module), in_(module, source, file), blobs_(std::move(blobs)) {}

  /// Runs one rule over the whole text, and makes every error a refusal with a place.
  template <class Rule>
  auto whole(Rule rule) {
    try {
      const auto result = (this->*rule)();
      if (!in_.done()) in_.fail("unexpected text");
      return result;
    } catch (const Error& error) {
      if (error.kind == ErrorKind::Interrupted) throw;
      refuse(error.message, error.hint,
             error.location.id != 0 ? error.location : in_.location(step_.value_or(in_.place())).raw());
    }
  }

  Module module() {
    in_.expect("graft");
    const Scanner::Place place = in_.place();
    if (const auto version = in_.number<int>(); version < 1 || version > k_text_version_with_type_names) {
      refuse(text("this is version ", version, " of the text form; this graft reads up to version ",
                  k_text_version_with_type_names),
             {}, in_.location(place));
    }
    declare_functions();
    while (in_.accept("$")) define_type();
    if (in_.accept("module")) {
      for (const auto& [key, value] : dict().entries()) module_.set_attr(key, value);
    }
    // Signatures come first, so that a call can be typed before its callee's body is read.
    for (Scanner& start : starts_) signature(start);
    for (const Function function : functions_) body(function);
    return module_;
  }

  Type type() {
    const Nesting nesting(*this);
    if (in_.accept("$")) return named_type();
    const bool is_mutable = in_.accept("&");
    const bool pinned = in_.accept("pinned");
    Type result = outline();
    if (in_.accept("="))
      result = result.with_value(result.is_tensor() && in_.sees("[") ? elements(result) : value_of(result));
    if (is_mutable) result = result.with_flag(GRAFT_TYPE_MUTABLE);
    return pinned ? result.with_flag(GRAFT_TYPE_PINNED) : result;
  }

 private:
  struct Nesting {
    explicit Nesting(Parser& owner) : parser(owner) {
      if (++parser.depth_ > k_max_depth) parser.in_.fail(text("this is nested more than ", k_max_depth, " deep"));
    }
    ~Nesting() { --parser.depth_; }
    Parser& parser;
  };

  template <class Item>
  void list(std::string_view open, std::string_view close, const Item& item) {
    in_.expect(open);
    for (bool first = true; !in_.accept(close); first = false) {
      if (!first && !in_.accept(",")) in_.fail(text("expected ',' or '", close, "'"));
      if (!first && in_.accept(close)) break;
      item();
    }
  }

  // Attributes

  Attr attr() {
    const Nesting nesting(*this);
    if (in_.accept("true")) return module_.literal(true);
    if (in_.accept("false")) return module_.literal(false);
    if (in_.accept("type")) return module_.literal(type());
    if (in_.accept("hex")) return hex();
    if (in_.accept("#")) return blob();
    if (in_.sees("\"")) return module_.literal(in_.quoted());
    if (in_.sees("{")) return dict();
    if (in_.sees("[")) {
      std::vector<Attr> items;
      list("[", "]", [&] { items.push_back(attr()); });
      if (std::count(items.begin(), items.end(), Attr()) != 0) in_.fail("a list cannot hold an empty dict");
      return module_.list(items);
    }
    if (!in_.sees_number()) in_.fail("expected a value");
    return in_.sees_real() ? module_.literal(in_.number<double>()) : module_.literal(in_.number<int64_t>());
  }

  Attr dict() {
    Entries entries;
    list("{", "}", [&] {
      const std::string_view key = module_.literal(in_.name()).string();
      in_.expect("=");
      entries.emplace_back(key, attr());
    });
    return module_.dict(entries);
  }

  Attr hex() {
    const std::string digits = in_.quoted();
    std::string bytes;
    for (size_t i = 0; i < digits.size(); i += 2) bytes += in_.hex_byte(std::string_view(digits).substr(i, 2));
    return module_.bytes(bytes.data(), bytes.size());
  }

  Attr blob() {
    const auto position = in_.number<size_t>();
    if (position >= blobs_.size()) in_.fail(text("there is no blob #", position));
    return blobs_[position];
  }

  // Types

  void define_type() {
    if (in_.number<size_t>() != named_types_.size()) in_.fail(text("expected the type $", named_types_.size()));
    in_.expect("=");
    named_types_.push_back(type());
  }

  Type named_type() {
    const auto position = in_.number<size_t>();
    if (position >= named_types_.size()) in_.fail(text("the type $", position, " is not defined before this use"));
    return named_types_[position];
  }

  Types types(std::string_view open, std::string_view close) {
    Types items;
    list(open, close, [&] { items.push_back(type()); });
    return items;
  }

  template <class Content>
  auto angled(const Content& content) {
    in_.expect("<");
    auto result = content();
    in_.expect(">");
    return result;
  }

  Type outline() {
    if (in_.sees("(")) return module_.tuple_type(types("(", ")"));
    if (in_.sees("[")) return module_.record_type(records::fixed_list, {}, types("[", "]"));
    if (in_.sees("{")) return dict_type();
    if (!starts_word(in_.peek())) in_.fail("expected a type");
    const Scanner::Place place = in_.place();
    const std::string word = in_.name();
    const auto name = [&] { return in_.name(); };
    if (word == "any") return module_.any_type();
    if (word == "never") return module_.never_type();
    if (word == "none") return module_.none_type();
    if (word == "str") return module_.string_type();
    if (word == "dtype") return module_.dtype_type(module_.literal(angled(name)).dtype());
    if (word == "token") return module_.token_type(angled(name));
    if (word == "opaque") return module_.opaque_type(angled(name));
    if (word == "union") return module_.type(Kind::Union, {}, types("<", ">"));
    if (word == "list") return module_.type(Kind::List, {}, types("<", ">"));
    if (word == "ref") return module_.type(Kind::Ref, {}, types("<", ">"));
    if (word == "record") return record();
    if (word == "fn") {
      const Type function = angled([&] { return reference(); }).value().type();
      return in_.sees("(") ? function.with_children(types("(", ")")) : function;
    }
    return numeric(word, place);
  }

  /// Keys may be bare or in either kind of quotes.
  Type dict_type() {
    std::vector<Attr> keys;
    Types values;
    list("{", "}", [&] {
      const bool is_quoted = in_.accept("'");
      const Attr key = module_.literal(in_.name());
      if (std::count(keys.begin(), keys.end(), key) != 0) in_.fail("this key is given twice");
      keys.push_back(key);
      if (is_quoted) in_.expect("'");
      in_.expect(":");
      values.push_back(module_.ref_type(type()));
    });
    return module_.record_type(records::dict, module_.list(keys), values);
  }

  Type record() {
    in_.expect("<");
    const std::string name = in_.quoted();
    const Attr fields = in_.accept(",") ? attr() : Attr();
    in_.expect(">");
    return module_.record_type(name, fields, types("(", ")"));
  }

  Type numeric(const std::string& word, Scanner::Place place) {
    const bool is_plain = word == "int" || word == "float" || (word == "bool" && !in_.sees("["));
    const DType dtype = word == "int"     ? DType::I64
                        : word == "float" ? DType::F64
                                          : find_dtype(word == "bool_" ? "bool" : word);
    if (dtype == DType::Invalid) refuse(text("'", word, "' is not a type"), {}, in_.location(place));
    if (!is_plain && in_.sees("[")) {
      Dims dims;
      list("[", "]", [&] { dims.push_back(dim()); });
      return module_.tensor_type(dtype, dims);
    }
    const Type scalar = module_.type(is_plain ? Kind::Number : Kind::Scalar, dtype);
    return in_.sees("<") ? scalar.with_dims(Dims{angled([&] { return dim(); })}) : scalar;
  }

  int64_t dim() {
    if (in_.accept("?")) return k_unknown_dim;
    return is_digit(in_.peek()) ? in_.number<int64_t>() : module_.symbol(in_.name());
  }

  Attr value_of(Type owner) {
    return owner.is_scalar() && is_float(owner.dtype()) ? module_.literal(in_.number<double>()) : attr();
  }

  Attr elements(Type tensor) {
    const DType dtype = tensor.dtype();
    std::vector<std::byte> bytes;
    list("[", "]", [&] {
      bytes.resize(bytes.size() + size_of(dtype));
      void* element = &bytes[bytes.size() - size_of(dtype)];
      is_float(dtype) ? write_real(dtype, element, in_.number<double>())
                      : write_integer(dtype, element, in_.number<int64_t>());
    });
    return module_.bytes(bytes.data(), bytes.size());
  }

  // Functions

  void declare_functions() {
    for (Scanner ahead = in_; !ahead.done();) {
      if (!ahead.accept("function")) {
        ahead.skip_token();
      } else if (ahead.accept("@")) {
        const Scanner::Place place = ahead.place();
        const std::string name = ahead.name();
        if (module_.find_function(name)) refuse(text("@", name, " is defined twice"), {}, in_.location(place));
        functions_.push_back(module_.create_function(name));
        starts_.push_back(ahead);
      }
    }
  }

  Function reference() {
    const Scanner::Place place = in_.place();
    in_.expect("@");
    const std::string name = in_.name();
    const Function function = module_.find_function(name);
    if (!function) refuse(text("there is no function @", name), {}, in_.location(place));
    return function;
  }

  /// Reads a signature ahead of time, and leaves `start` at the body.
  void signature(Scanner& start) {
    const Function function = functions_[static_cast<size_t>(&start - starts_.data())];
    const Scanner resume = std::exchange(in_, start);
    auto& names = parameter_names_[function];
    list("(", ")", [&] {
      in_.expect("%");
      names.push_back(in_.name());
      const Node parameter = function.add_parameter(in_.accept(":") ? type() : module_.any_type());
      if (in_.accept("at")) parameter.set_location(location());
    });
    if (in_.accept("->")) function.set_result_type(type());
    function.set_effects(effects());
    Scanner ahead = in_;
    if (ahead.accept("{") && !ahead.sees("%") && !ahead.sees("return")) function.set_attrs(dict());
    start = std::exchange(in_, resume);
  }

  void body(Function function) {
    in_.expect("function");
    if (reference() != function) in_.fail("expected a function");
    in_ = starts_[next_body_++];
    std::unordered_map<std::string, Node>().swap(nodes_);
    for (size_t i = 0; i < function.parameters().size(); ++i)
      define(parameter_names_[function][i], function.parameter(i));
    in_.expect("{");
    while (!in_.accept("return")) step(function);
    function.set_result(operand());
    in_.expect("}");
  }

  void define(const std::string& name, Node node) {
    if (!nodes_.emplace(name, node).second) refuse(text("%", name, " is defined twice"));
  }

  Node operand() {
    const Scanner::Place place = in_.place();
    if (in_.accept("%")) {
      const std::string name = in_.name();
      const auto found = nodes_.find(name);
      if (found == nodes_.end()) refuse(text("%", name, " is not defined before this use"), {}, in_.location(place));
      return found->second;
    }
    if (in_.sees("@")) return reference().value();
    if (in_.sees_number() || in_.sees("\"") || in_.sees("true") || in_.sees("false")) {
      const Attr value = attr();
      const Type plain = value.kind() == GRAFT_ATTR_BOOL      ? module_.bool_type()
                         : value.kind() == GRAFT_ATTR_INTEGER ? module_.int_type()
                         : value.kind() == GRAFT_ATTR_REAL    ? module_.float_type()
                                                              : module_.string_type();
      return module_.constant(plain.with_value(value));
    }
    return module_.constant(type());
  }

  Effects effects() {
    Effects all;
    if (!in_.accept("!")) return all;
    list("(", ")", [&] {
      const auto* found = std::find_if(k_effect_names.begin(), k_effect_names.end(),
                                       [&](const auto& entry) { return in_.accept(entry.first); });
      if (found == k_effect_names.end()) in_.fail("expected an effect");
      all |= found->second;
    });
    return all;
  }

  Location location() {
    const std::string file = in_.quoted();
    in_.expect(":");
    const auto line = in_.number<uint32_t>();
    in_.expect(":");
    const auto column = in_.number<uint32_t>();
    return module_.location(file, line, column, in_.accept(":") ? in_.quoted() : "");
  }

  void step(Function function) {
    if (!in_.sees("%")) in_.fail("expected a step or 'return'");
    const Scanner::Place place = step_.emplace(in_.place());
    in_.expect("%");
    const std::string name = in_.name();
    in_.expect("=");
    Application application{module_.op(in_.name())};
    if (in_.sees("{")) application.attrs = dict();
    Nodes operands;
    list("(", ")", [&] { operands.push_back(operand()); });
    if (in_.accept(":")) {
      application.result = type();
    } else {
      infer(application, operands);
    }
    application.effects |= effects();
    const Node node =
        Builder(function).create(application.op, operands, application.attrs, application.result, application.effects);
    if (in_.accept("notes")) node.set_notes(dict());
    node.set_location(in_.accept("at") ? location() : in_.location(place));
    define(name, node);
    step_.reset();
  }

  void infer(Application& application, const Nodes& operands) const {
    application.result = module_.any_type();
    if (!module_.has_property("typed")) return;
    for (const Node operand : operands) {
      if (!operand.is_token() || application.op.is(ops::update_state)) application.operands.push_back(operand.type());
    }
    module_.infer(application);
  }

  Module module_;
  Scanner in_;
  std::vector<Attr> blobs_;
  Types named_types_;
  int depth_ = 0;
  std::vector<Function> functions_;
  std::vector<Scanner> starts_;
  size_t next_body_ = 0;
  std::unordered_map<Function, std::vector<std::string>> parameter_names_;
  std::unordered_map<std::string, Node> nodes_;
  std::optional<Scanner::Place> step_;
};

}  // namespace

void parse_module(Module module, std::string_view source, std::string_view file, const std::vector<Attr>& blobs) {
  Parser(module, source, file, blobs).whole(&Parser::module);
}

Type parse_type(Module module, std::string_view source) {
  return Parser(module, source, source, {}).whole(&Parser::type);
}

}  // namespace graft::host
