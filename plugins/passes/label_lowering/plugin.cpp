// `lower-labels` joins each entry and all that it calls into one flat stream.
//
//   function @loop(%i) {                       %i = slot()
//     %c = greater(%i, 0)                      label_set{label = 0}()
//     %f = switch(%c, @done, @body)            %c = greater(%i, 0)
//     %r = call(%f, %i)                =>      label_switch{labels = [2, 1]}(%c)
//     return %r }                              label_set{label = 1}()
//   function @body(%i) {                       %n = subtract(%i, 1)
//     %n = subtract(%i, 1)                     assign(%i, %n)
//     %r = call(@loop, %n) ...                 label_goto{label = 0}() ...
//
// A tail call is a jump. Any other call jumps too, and the callee jumps back: straight, or by an index if it has
// several callers. A recursive call pushes what its caller still needs. With `keep_calls`, only functions with one
// return point are joined, and the others become streams of their own.
#include <graft/plugin.hpp>

#include "stream.hpp"

namespace graft::label_lowering {
namespace {

Function stream_for(Function head) {
  const Function stream = head.module().create_function("stream");
  for (const Node parameter : head.parameters())
    stream.add_parameter(parameter.type()).set_location(parameter.location());
  stream.set_result_type(head.result_type());
  stream.set_effects(head.effects());
  stream.set_attrs(head.attrs().with("block", Attr()));
  return stream;
}

Outcome lower_labels(Module module, Attr options) {
  erase_unreachable_functions(module);
  std::vector<Function> originals = module.functions();
  std::erase_if(originals, [](Function function) { return static_cast<bool>(function.attr("kernel")); });
  const Regions regions(module, options["keep_calls"].boolean());
  Workspace workspace{regions};

  std::vector<std::vector<Piece>> layouts;
  std::vector<std::pair<Function, std::string_view>> names;
  for (const Function head : originals) {
    if (!head.is_root() && !regions.is_called(head)) continue;
    names.emplace_back(workspace.streams[head] = stream_for(head), head.name());
    for (const Piece& piece : layouts.emplace_back(order_pieces(regions, head)))
      workspace.holders[piece.function()] += piece.after ? 0 : 1;
  }
  for (const std::vector<Piece>& pieces : layouts) {
    write_stream(workspace, pieces);
    module.poll();
  }

  module.erase(originals);
  for (const auto& [stream, name] : names) stream.set_name(name);
  return Outcome::Changed;
}

}  // namespace
}  // namespace graft::label_lowering

GRAFT_PLUGIN("label_lowering", "1.0.0", plugin) {
  plugin.add_pass({.name = "lower-labels",
                   .help = "Turns calls and switches into one flat stream with labels.",
                   .needs = "first-order owned !labels",
                   .provides = "labels",
                   .options = {{"keep_calls", graft::OptionType::Bool, "false",
                                "For a target with calls of its own: lowers only loops and branches."}}},
                  graft::label_lowering::lower_labels);
}
