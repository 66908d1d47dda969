// The few things that Python asks of values at run time and that no other operation answers. They are not in the front
// end, so that a saved program runs without it.
#include "emitter.hpp"

namespace graft::numpy {
namespace {

struct Primitive {
  const char* name;
  const char* help;
  size_t operand_count;
  bool (*accepts)(Type);
  Type (Module::*result)() const;
  GraftValue (*compute)(const Launch&);
};

bool is_string(Type type) { return type.is(Kind::String); }

GraftValue count_characters(const Launch& launch) {
  const std::string_view string = string_of(launch.input(0));
  return int_value(
      std::count_if(string.begin(), string.end(), [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; }));
}

constexpr auto k_primitives = std::to_array<Primitive>({
    {"py.same_container", "Whether two cells or two lists are one.", 2,
     [](Type type) { return type.is(Kind::Ref) || type.is(Kind::List); }, &Module::bool_type,
     [](const Launch& launch) { return bool_value(launch.input(0).as.object == launch.input(1).as.object); }},
    {"py.string_length", "The number of code points in a string.", 1, is_string, &Module::int_type, count_characters},
    // UTF-8 sorts as its code points do.
    {"py.string_order", "Negative, zero or positive, as one string sorts against another.", 2, is_string,
     &Module::int_type,
     [](const Launch& launch) { return int_value(string_of(launch.input(0)).compare(string_of(launch.input(1)))); }},
});

}  // namespace

void add_python_primitives(const Backend& reference) {
  const Plugin& plugin = reference.plugin();
  for (const Primitive& primitive : k_primitives) {
    const auto infer = [&primitive](Application& application) {
      const Types& operands = application.operands;
      if (operands.size() != primitive.operand_count ||
          !std::all_of(operands.begin(), operands.end(), primitive.accepts)) {
        type_error(text("'", primitive.name, "' got operands that it does not take"));
      }
      return (application.module().*primitive.result)();
    };
    plugin.add_op({.name = primitive.name, .help = primitive.help, .infer = infer});
    reference.add_kernel({.operation = primitive.name,
                          .run = [&primitive](Launch& launch) { launch.set_result(primitive.compute(launch)); }});
  }
}

}  // namespace graft::numpy
