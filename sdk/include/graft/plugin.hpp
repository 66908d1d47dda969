// Declares a plugin's passes, operations and front ends. Backends and kernels are in backend.hpp.
//
//   GRAFT_PLUGIN("clamp", "1.0.0", plugin) {
//     plugin.add_pass({.name = "clamp", .help = "Bounds every exp.", .needs = "typed"}, clamp);
//   }
#pragma once

#include <limits>

#include "builder.hpp"
#include "c/plugin.h"
#include "declaration.hpp"

namespace graft {

/// A pass fails by throwing.
enum class Outcome : uint8_t { Unchanged, Changed };
constexpr Outcome changed_if(bool changed) { return changed ? Outcome::Changed : Outcome::Unchanged; }

enum class OptionType : uint32_t {
  Bool = GRAFT_ATTR_BOOL,
  Integer = GRAFT_ATTR_INTEGER,
  Real = GRAFT_ATTR_REAL,
  String = GRAFT_ATTR_STRING,
  List = GRAFT_ATTR_LIST,
  Map = GRAFT_ATTR_DICT,
};

// The strings in definitions must last while the plugin is loaded: use literals, or Plugin::keep.

struct Option {
  const char* name;
  OptionType type;
  const char* default_value;  // as YAML
  const char* help;
  const char* choices = nullptr;  // separated by spaces
  double minimum = -std::numeric_limits<double>::infinity();
  double maximum = std::numeric_limits<double>::infinity();

  Option within(double lowest, double highest = std::numeric_limits<double>::infinity()) const {
    return {name, type, default_value, help, choices, lowest, highest};
  }
};

struct PassDefinition {
  const char* name;
  const char* help;
  const char* needs = "";
  const char* provides = "";
  const char* destroys = "";
  uint32_t flags = 0;  // GRAFT_PASS_*
  std::vector<Option> options;
};

struct OpDefinition {
  const char* name = nullptr;
  const char* help = nullptr;
  uint32_t flags = 0;  // GRAFT_OP_*
  Effects effects;
  /// Returns the result type, and may call may_fail. Without it the operation is generic.
  std::function<Type(Application&)> infer;
  /// Builds the operation from others, and returns the result. The arguments have the application's types.
  std::function<Node(const Builder&, const Nodes& arguments, const Application&)> expand;
};

class Plugin {
 public:
  explicit Plugin(GraftRegistry* registry) : registry_(registry) {}
  GraftRegistry* raw() const { return registry_; }

  /// Keeps a value until the plugin is unloaded.
  template <class T>
  T& keep(T value) const {
    auto* kept = new T(std::move(value));
    registry_->own(registry_, kept, [](void* data) { delete static_cast<T*>(data); });
    return *kept;
  }

  using Run = std::function<Outcome(Module, Attr options)>;

  void add_pass(const PassDefinition& pass, Run run) const {
    const auto call = [](void* data, GraftModule* module, GraftAttr options) -> int32_t {
      Outcome outcome{};
      const auto body = [&] { outcome = (*static_cast<Run*>(data))(Module(module), {module, options}); };
      if (detail::guard(module, body) != GRAFT_OK) return GRAFT_PASS_FAILED;
      return outcome == Outcome::Changed ? GRAFT_PASS_CHANGED : GRAFT_PASS_UNCHANGED;
    };
    const GraftPassDefinition raw{sizeof raw,
                                  pass.flags,
                                  pass.name,
                                  pass.help,
                                  pass.needs,
                                  pass.provides,
                                  pass.destroys,
                                  keep_options(pass.options),
                                  &keep(std::move(run)),
                                  call};
    check(registry_->add_pass(registry_, &raw));
  }

  /// The declaration gives the name and the help, and the host checks each application against it.
  void add_op(const OpDeclaration& declaration, OpDefinition definition) const {
    definition.name = declaration.c_str();
    definition.help = declaration.help();
    register_op(std::move(definition), declaration.members());
  }

  /// An operation that takes any operands and attributes, and checks them itself.
  void add_op(OpDefinition definition) const { register_op(std::move(definition), {}); }

  /// Answers an interface for an operation of any plugin. `methods` is the C struct that the interface asks for.
  template <class Methods>
  void add_interface(const OpName& op, const char* interface, Methods methods) const {
    const GraftInterfaceDefinition raw{sizeof raw, interface, op.c_str(), &keep(methods)};
    check(registry_->add_interface(registry_, &raw));
  }

  using Read = std::function<void(Module, Attr request)>;

  void add_frontend(const char* name, const char* extension, Read read) const {
    const auto call = [](void* data, GraftModule* module, GraftAttr request) {
      return detail::guard(module, [&] { (*static_cast<Read*>(data))(Module(module), {module, request}); });
    };
    const GraftFrontendDefinition raw{sizeof raw, name, extension, &keep(std::move(read)), call};
    check(registry_->add_frontend(registry_, &raw));
  }

  /// The options as the C interface takes them.
  const GraftOptionDefinition* const* keep_options(const std::vector<Option>& options) const {
    auto& list = keep(std::vector<const GraftOptionDefinition*>());
    for (const Option& option : options) {
      list.push_back(&keep(GraftOptionDefinition{sizeof(GraftOptionDefinition), static_cast<uint32_t>(option.type),
                                                 option.name, option.default_value, option.help, option.choices,
                                                 option.minimum, option.maximum}));
    }
    list.push_back(nullptr);
    return list.data();
  }

  /// The host has recorded why; the exception only ends the registration.
  static void check(GraftStatus status) {
    if (status != GRAFT_OK) refuse("the host rejected a definition");
  }

  /// The body of graft_plugin.
  static GraftStatus load(GraftRegistry* registry, const char* name, const char* version,
                          void (*define)(const Plugin&)) noexcept {
    const GraftPluginInfo identity{sizeof identity, GRAFT_ABI_VERSION, name, version};
    if (registry->identify(registry, &identity) != GRAFT_OK) return GRAFT_FAILED;
    try {
      define(Plugin(registry));
      return GRAFT_OK;
    } catch (...) {
      registry->fail(registry, current_error().what());
      return GRAFT_FAILED;
    }
  }

 private:
  void register_op(OpDefinition definition, std::span<const GraftOpMember> members) const {
    OpDefinition& op = keep(std::move(definition));
    const GraftOpDefinition raw{.size = sizeof raw,
                                .flags = op.flags,
                                .effects = op.effects.bits(),
                                .name = op.name,
                                .help = op.help,
                                .data = &op,
                                .infer = op.infer ? infer : nullptr,
                                .expand = op.expand ? expand : nullptr,
                                .members = members.data(),
                                .member_count = members.size()};
    check(registry_->add_op(registry_, &raw));
  }

  static GraftStatus infer(void* data, GraftModule* module, GraftApplication* raw) {
    return detail::guard(module, [&] {
      Application application = Application::from(module, *raw);
      raw->result = static_cast<OpDefinition*>(data)->infer(application).raw();
      raw->effects = application.effects.bits();
    });
  }

  static GraftStatus expand(void* data, GraftModule* module, const GraftApplication* raw, GraftFunction target) {
    return detail::guard(module, [&] {
      const Function function(module, target);
      const auto& build = static_cast<OpDefinition*>(data)->expand;
      const Node result = build(Builder(function), function.parameters(), Application::from(module, *raw));
      function.set_result(result);
      function.set_result_type(result.type());
    });
  }

  GraftRegistry* registry_;
};

}  // namespace graft

/// Defines the plugin's one exported symbol. The block that follows declares its parts on `plugin`.
#define GRAFT_PLUGIN(name, version, plugin)                                     \
  static void define_graft_plugin(const ::graft::Plugin&);                      \
  extern "C" GraftStatus graft_plugin(GraftRegistry* registry) {                \
    return ::graft::Plugin::load(registry, name, version, define_graft_plugin); \
  }                                                                             \
  static void define_graft_plugin(const ::graft::Plugin& plugin)  // NOLINT(bugprone-macro-parentheses)
