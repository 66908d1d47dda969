// The operations on failures and their kernels. A failure that a program holds is a copy of the error.
#include <graft/backend.hpp>
#include <graft/lattice.hpp>

#include "failures.hpp"

namespace graft::failures {
namespace {

struct Failure {
  Error error;
  /// It lasts as long as the module.
  std::string_view origins;
};

const Failure& failure_of(const GraftValue& value) { return *static_cast<const Failure*>(opaque_of(value).data); }
const Error& error_of(const GraftValue& value) { return failure_of(value).error; }

Type infer_attempt(Application& application) {
  const Module module = application.module();
  return join(ops::attempt.result(application) ? ops::attempt.type(application) : module.none_type(),
              failure_type(module));
}

/// Has the host prepare the kernel of the operation inside. It only does that for a node.
const GraftSite* bind_inner(const Application& application) {
  const Module module = application.module();
  const Function holder = module.create_function("attempt");
  for (const Type operand : application.operands) holder.add_parameter(operand);
  const Node inner = Builder(holder).create(module.op(ops::attempt.op(application)), holder.parameters(),
                                            ops::attempt.attrs(application), ops::attempt.type(application));
  const GraftSite* site = module.raw()->api->node_bind(module.raw(), inner.raw());
  if (site == nullptr) detail::throw_last_error(module.raw());
  module.erase({holder});
  return site;
}

GraftLocation place_of(const Application& application) {
  const Attr place = ops::attempt.place(application);
  if (!place) return {};
  const auto number = [&](std::string_view key) { return static_cast<uint32_t>(place[key].integer()); };
  return application.module().location(place["file"], number("line"), number("column"));
}

Kernel prepare_attempt(const Application& application) {
  const GraftLocation place = place_of(application);
  const std::string_view origins = application.attr(ops::attempt.origins).string("");
  if (const Op op = application.module().op(ops::attempt.op(application)); op.is(ops::throw_, ops::raise)) {
    return [place, origins, is_own = op.is(ops::throw_),
            name = std::string(ops::attempt.attrs(application)[ops::throw_.error].string())](Launch& launch) {
      Error error(ErrorKind::Raised, name, std::string(string_of(launch.input(0))), {}, place);
      if (!is_own) error.message = escape_zero_bytes(error.message);
      if (!is_own && is_limit_of_graft(error.name, error.message)) throw Error(error);
      launch.set_result(launch.new_opaque("failure", Failure{std::move(error), origins}));
    };
  }
  return [place, origins, site = bind_inner(application), keeps = ops::attempt.result(application)](Launch& launch) {
    GraftValue result{};
    if (launch.runtime().launch(launch.context(), site, launch.inputs().data(), &result) == GRAFT_OK) {
      if (!keeps) release(launch.context(), result);
      return launch.set_result(keeps ? result : none_value());
    }
    Error error(*launch.runtime().last_failure(launch.context()));
    error.location = place;
    if (error.kind > ErrorKind::Raised || error.kind == ErrorKind::Refused ||
        is_limit_of_graft(error.name, error.message))
      throw Error(error);
    launch.set_result(launch.new_opaque("failure", Failure{std::move(error), origins}));
  };
}

void require_pythons_words(Launch& launch) {
  const GraftValue& arguments = launch.input(0);
  const bool has_one = arguments.kind == GRAFT_KIND_TUPLE && elements_of(arguments).size() == 1;
  if (has_one && elements_of(arguments)[0].kind == GRAFT_KIND_STRING) {
    if (const std::string_view message = string_of(elements_of(arguments)[0]); message.ends_with(ops::k_own_wording)) {
      raise_error(
          "NotImplementedError",
          text("graft does not know Python's text for this error; use its class, or words of your own: ", message));
    }
  }
  launch.set_result(none_value());
}

void add_operations(const Plugin& plugin) {
  const auto giving = [](Type (*type)(Module)) {
    return [type](Application& application) { return type(application.module()); };
  };
  const auto from_failure = [](Type (Module::*type)() const) {
    return [type](Application& application) {
      if (application.operand(0) != failure_type(application.module()))
        type_error(text("expected a failure, got ", application.operand(0)));
      return (application.module().*type)();
    };
  };
  plugin.add_op(ops::catch_point,
                {.effects = effect::io, .infer = giving([](Module module) { return module.bool_type(); })});
  plugin.add_op(ops::caught, {.effects = effect::io, .infer = giving(failure_type)});
  plugin.add_op(ops::throw_,
                {.effects = effect::fail, .infer = giving([](Module module) { return module.never_type(); })});
  plugin.add_op(ops::failure_name, {.infer = from_failure(&Module::string_type)});
  plugin.add_op(ops::failure_message, {.infer = from_failure(&Module::string_type)});
  plugin.add_op(ops::failure_origins, {.infer = from_failure(&Module::string_type)});
  plugin.add_op(ops::in_pythons_words, {.infer = [](Application& application) {
                  if (!application.operand(0).is(Kind::String) || !application.operand(1).is(Kind::String))
                    type_error("'in_pythons_words' takes two strings");
                  return application.module().string_type();
                }});
  plugin.add_op(ops::require_pythons_words, {.flags = GRAFT_OP_ACCEPTS_UNIONS,
                                             .effects = effect::fail,
                                             .infer = giving([](Module module) { return module.none_type(); })});
  plugin.add_op(ops::raise_again, {.effects = effect::fail, .infer = from_failure(&Module::never_type)});
  plugin.add_op(ops::attempt, {.flags = GRAFT_OP_ACCEPTS_UNIONS, .effects = effect::all, .infer = infer_attempt});

  const Backend reference(plugin, "reference");
  reference.add_kernel({.operation = ops::failure_name, .run = [](Launch& launch) {
                          launch.set_result(launch.new_string(bare_name(error_of(launch.input(0)).name)));
                        }});
  reference.add_kernel({.operation = ops::failure_message, .run = [](Launch& launch) {
                          launch.set_result(launch.new_string(error_of(launch.input(0)).message));
                        }});
  reference.add_kernel({.operation = ops::failure_origins, .run = [](Launch& launch) {
                          launch.set_result(launch.new_string(failure_of(launch.input(0)).origins));
                        }});
  reference.add_kernel(
      {.operation = ops::in_pythons_words, .run = [](Launch& launch) {
         launch.set_result(launch.new_string(in_pythons_words(string_of(launch.input(0)), string_of(launch.input(1)))));
       }});
  reference.add_kernel(
      {.operation = ops::raise_again, .run = [](Launch& launch) { throw Error(error_of(launch.input(0))); }});
  reference.add_kernel({.operation = ops::require_pythons_words, .run = require_pythons_words});
  reference.add_kernel({.operation = ops::attempt, .prepare = prepare_attempt});
}

}  // namespace
}  // namespace graft::failures

GRAFT_PLUGIN("failure_edges", "1.0.0", plugin) {
  graft::failures::add_operations(plugin);
  plugin.add_pass({.name = "lower-failures",
                   .help = "Turns each failure that a handler may catch into a branch to that handler.",
                   .needs = "typed !monadic !ordered",
                   .destroys = "effects-known"},
                  graft::failures::lower_failures);
}
