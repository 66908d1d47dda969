// Writes the text form.
#include <graft/element.hpp>
#include <graft/records.hpp>

#include <charconv>

#include "core/ir/syntax.hpp"
#include "core/ir/text.hpp"

namespace graft::host {
namespace {

/// A string may also hold raw bytes.
bool is_utf8(std::string_view string) {
  for (size_t at = 0; at < string.size();) {
    const auto lead = static_cast<unsigned char>(string[at++]);
    if (lead < 0x80) continue;
    if (lead < 0xC2 || lead > 0xF4) return false;
    unsigned low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    unsigned high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    for (int left = lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3; left > 0; --left, low = 0x80, high = 0xBF) {
      const unsigned next = at < string.size() ? static_cast<unsigned char>(string[at++]) : 0;
      if (next < low || next > high) return false;
    }
  }
  return true;
}

/// Tensors with more elements are written as hexadecimal bytes.
constexpr int64_t k_listed_elements = 64;
/// A type whose text is longer may get a name.
constexpr size_t k_longest_unnamed_type = 32;

class Printer {
 public:
  explicit Printer(const PrintOptions& options) : options_(options) {}

  std::string take() { return std::move(out_); }

  void print(Module module) {
    if (module.attrs()) {
      out_ += "module ";
      print(module.attrs());
      out_ += '\n';
    }
    for (const Function function : module.functions()) print(function);
    const int version = definitions_.empty() ? k_text_version : k_text_version_with_type_names;
    out_.insert(0, text("graft ", version, '\n', definitions_));
  }

  void print(Type type) {
    if (!options_.names_types || type.children().empty()) return spell_out(type);
    if (type_names_[type] == 0) {
      const size_t start = out_.size();
      spell_out(type);
      if (out_.size() - start <= k_longest_unnamed_type) return;
      definitions_ += text('$', named_types_, " = ", std::string_view(out_).substr(start), '\n');
      out_.resize(start);
      type_names_[type] = ++named_types_;
    }
    out_ += text('$', type_names_[type] - 1);
  }

  /// Without what only the compiler cares for: values, mutability, cells, and the names of records.
  void print_interface(Type type) {
    const auto print_child = [&](Type child) { print_interface(child); };
    if (type.is(Kind::Ref)) return print_interface(type.child());
    if (type.is(Kind::Union)) return print_list("union<", type.children(), ">", print_child);
    if (type.is(Kind::List)) return print_list("list<", type.children(), ">", print_child);
    if (!type.is(Kind::Tuple)) return print_outline(type);
    if (is_record(type, records::fixed_list)) return print_list("[", type.children(), "]", print_child);
    if (!is_record(type, records::dict)) return print_list("(", type.children(), ")", print_child);
    size_t position = 0;
    print_list("{", type.children(), "}", [&](Type child) {
      print_name(type.fields()[position++].string());
      out_ += ": ";
      print_interface(child);
    });
  }

  void print(Attr attr) {
    switch (attr.kind()) {
      case GRAFT_ATTR_BOOL: out_ += attr.boolean() ? "true" : "false"; return;
      case GRAFT_ATTR_INTEGER: out_ += std::to_string(attr.integer()); return;
      case GRAFT_ATTR_REAL: return print_real(attr.real());
      case GRAFT_ATTR_STRING: return print_quoted(attr.string());
      case GRAFT_ATTR_BYTES: return print_bytes(attr);
      case GRAFT_ATTR_TYPE: out_ += "type "; return print(attr.type());
      case GRAFT_ATTR_LIST: return print_list("[", attr.items(), "]", [&](Attr item) { print(item); });
      default:
        return print_list("{", attr.entries(), "}", [&](const auto& entry) {
          print_name(entry.first);
          out_ += " = ";
          print(entry.second);
        });
    }
  }

 private:
  void spell_out(Type type) {
    if (type.is_mutable()) out_ += '&';
    if (type.is_pinned()) out_ += "pinned ";
    print_outline(type);
    if (!type.value()) return;
    out_ += " = ";
    type.is_tensor() ? print_elements(type) : print(type.value());
  }

  template <class Items, class PrintItem>
  void print_list(std::string_view open, const Items& items, std::string_view close, const PrintItem& print_item,
                  std::string_view separator = ", ") {
    out_ += open;
    std::string_view gap;
    for (const auto& item : items) {
      out_ += std::exchange(gap, separator);
      print_item(item);
    }
    out_ += close;
  }

  void print_children(std::string_view open, Type type, std::string_view close) {
    print_list(open, type.children(), close, [&](Type child) { print(child); });
  }

  void print_outline(Type type) {
    switch (type.kind()) {
      case Kind::Never: out_ += "never"; return;
      case Kind::None: out_ += "none"; return;
      case Kind::Any: out_ += "any"; return;
      case Kind::String: out_ += "str"; return;
      case Kind::DType: out_ += text("dtype<", type.dtype(), '>'); return;
      case Kind::Token:
        out_ += "token<";
        print_name(type.name());
        out_ += '>';
        return;
      case Kind::Opaque:
        out_ += "opaque<";
        print_quoted(type.name());
        out_ += '>';
        return;
      case Kind::Union: return print_children("union<", type, ">");
      case Kind::List: return print_children("list<", type, ">");
      case Kind::Ref: return print_children("ref<", type, ">");
      case Kind::Number:
      case Kind::Scalar: return print_scalar_type(type);
      case Kind::Tensor:
        out_ += name_of(type.dtype());
        return print_list("[", type.dims(), "]", [&](int64_t dim) { print_dim(type.module(), dim); }, ",");
      case Kind::Function:
        out_ += "fn<";
        print_reference(type.function());
        out_ += '>';
        if (!type.children().empty()) print_children("(", type, ")");
        return;
      case Kind::Tuple:
        if (type.info().name.id != 0) print_record(type);
        return print_children("(", type, ")");
    }
  }

  void print_scalar_type(Type type) {
    if (type.is(Kind::Number)) {
      out_ += type.dtype() == DType::Bool ? "bool" : type.dtype() == DType::I64 ? "int" : "float";
    } else {
      out_ += type.dtype() == DType::Bool ? "bool_" : name_of(type.dtype());
    }
    if (type.info().rank == 0) return;
    out_ += '<';
    print_dim(type.module(), type.as_dim());
    out_ += '>';
  }

  void print_record(Type type) {
    out_ += "record<";
    print_quoted(type.name());
    if (type.info().fields.id != 0) print_list(", [", type.fields(), "]", [&](Attr field) { print(field); });
    out_ += '>';
  }

  void print_dim(Module module, int64_t dim) {
    if (is_symbol(dim)) return print_name(module.symbol_name(dim));
    out_ += is_fixed(dim) ? std::to_string(dim) : "?";
  }

  template <class Real>
  void print_real(Real value) {
    std::array<char, 32> buffer{};
    const std::string_view digits(buffer.data(),
                                  std::to_chars(buffer.data(), buffer.data() + buffer.size(), value).ptr);
    out_ += digits;
    if (const uint64_t payload = nan_payload(value)) out_ += std::to_string(payload);
    if (digits.find_first_of(".en") == std::string_view::npos) out_ += ".0";
  }

  void print_elements(Type type) {
    const int64_t count = type.element_count().value_or(0);
    const DType dtype = type.dtype();
    const auto element = [&](int64_t i) {
      return type.value().bytes().data() + static_cast<size_t>(i) * size_of(dtype);
    };
    bool listed = count <= k_listed_elements;
    // A NaN keeps its payload only as bytes.
    for (int64_t i = 0; listed && i < count; ++i) listed = !std::isnan(read_real(dtype, element(i)));
    if (!listed) return print_bytes(type.value());
    out_ += '[';
    for (int64_t i = 0; i < count; ++i) {
      if (i != 0) out_ += ", ";
      is_float(dtype) ? print_real(read_real(dtype, element(i)))
                      : void(out_ += std::to_string(read_integer(dtype, element(i))));
    }
    out_ += ']';
  }

  void print_hex(unsigned char byte) {
    out_ += k_hex_digits[byte / 16];
    out_ += k_hex_digits[byte % 16];
  }

  void print_bytes(Attr bytes) {
    const bool large = bytes.bytes().size() > k_listed_elements;
    if (large && options_.abbreviate) {
      out_ += "...";
    } else if (large && options_.blobs != nullptr) {
      if (blobs_[bytes] == 0) {
        options_.blobs->push_back(bytes);
        blobs_[bytes] = options_.blobs->size();
      }
      out_ += text('#', blobs_[bytes] - 1);
    } else {
      out_ += "hex \"";
      for (const std::byte byte : bytes.bytes()) print_hex(static_cast<unsigned char>(byte));
      out_ += '"';
    }
  }

  void print_quoted(std::string_view string) {
    out_ += '"';
    const bool is_raw = !is_utf8(string);
    for (const char character : string) {
      if (character == '"' || character == '\\' || character == '\n') {
        out_ += {'\\', character == '\n' ? 'n' : character};
      } else if (static_cast<unsigned char>(character) < ' ' || character == '\x7f' ||
                 (is_raw && static_cast<unsigned char>(character) > 0x7f)) {
        out_ += "\\x";
        print_hex(static_cast<unsigned char>(character));
      } else {
        out_ += character;
      }
    }
    out_ += '"';
  }

  void print_name(std::string_view name) {
    const bool plain = !name.empty() && starts_word(name[0]) && std::all_of(name.begin(), name.end(), continues_word);
    plain ? void(out_ += name) : print_quoted(name);
  }

  void print_reference(Function function) {
    out_ += '@';
    print_name(function.name());
  }

  void print_operand(Node node) {
    const Type type = node.type();
    if (!node.is_constant()) {
      out_ += numbers_[node] != 0 ? text('%', numbers_[node] - 1) : "%undefined";
    } else if (type.is(Kind::Function) && type.children().empty()) {
      print_reference(type.function());
    } else if ((type.is(Kind::Number) || type.is(Kind::String)) && !type.is_pinned()) {
      print(type.value());
    } else {
      print(type);
    }
  }

  void print_effects(Effects effects) {
    std::vector<std::string_view> names;
    for (const auto& [name, one] : k_effect_names) {
      if (effects.has(one)) names.push_back(name);
    }
    if (!names.empty()) print_list(" !(", names, ")", [&](std::string_view name) { out_ += name; });
  }

  void print_location(Location location) {
    if (!location || !options_.locations) return;
    out_ += " at ";
    print_quoted(location.file());
    out_ += text(':', location.line(), ':', location.column());
    if (location.label().empty()) return;
    out_ += ':';
    print_quoted(location.label());
  }

  void print_step(Node node) {
    out_ += text("  %", numbers_[node] - 1, " = ");
    print_name(node.op().name());
    if (node.attrs()) print(node.attrs());
    print_list("(", node.operands(), ") : ", [&](Node operand) { print_operand(operand); });
    print(node.type());
    print_effects(node.effects());
    if (node.notes()) {
      out_ += " notes ";
      print(node.notes());
    }
    print_location(node.location());
    out_ += '\n';
  }

  void print(Function function) {
    const Nodes body = function.body();
    uint32_t next = 0;
    for (const Node node : function.parameters()) numbers_[node] = ++next;
    for (const Node node : body) numbers_[node] = ++next;
    out_ += "\nfunction ";
    print_reference(function);
    print_list("(", function.parameters(), ") -> ", [&](Node parameter) {
      print_operand(parameter);
      out_ += ": ";
      print(parameter.type());
      print_location(parameter.location());
    });
    print(function.result_type());
    print_effects(function.effects());
    if (function.attrs()) {
      out_ += ' ';
      print(function.attrs());
    }
    out_ += " {\n";
    for (const Node node : body) print_step(node);
    out_ += "  return ";
    print_operand(function.result());
    out_ += "\n}\n";
  }

  PrintOptions options_;
  std::string out_;
  SideTable<Node, uint32_t> numbers_;   // one more than the number
  SideTable<Attr, size_t> blobs_;       // one more than the position
  SideTable<Type, size_t> type_names_;  // one more than the position
  size_t named_types_ = 0;
  std::string definitions_;
};

template <class Printed>
std::string printed(Printed item, const PrintOptions& options) {
  Printer printer(options);
  printer.print(item);
  return printer.take();
}

}  // namespace

std::string print_module(Module module, const PrintOptions& options) { return printed(module, options); }
std::string print_type(Type type) { return printed(type, {.abbreviate = true}); }
std::string print_interface_type(Type type) {
  const PrintOptions options;
  Printer printer(options);
  printer.print_interface(type);
  return printer.take();
}

std::string print_attr(Attr attr) { return printed(attr, {.abbreviate = true}); }

}  // namespace graft::host
