// The plugin cpu: tuned kernels, and the passes that rewrite a program to make the most of them.
#include "kernels/kernels.hpp"
#include "passes/passes.hpp"

GRAFT_PLUGIN("cpu", "1.0.0", plugin) {
  using namespace graft;
  const Option function_size = Option{"function_size", OptionType::Integer, "2000",
                                      "The most steps in one native function. Longer code is compiled loop by loop."}
                                   .within(1);
  const Backend backend(plugin, {.name = "cpu", .help = "Vector kernels on all cores.", .options = {function_size}});
  cpu::add_fused_ops(plugin);
  cpu::add_joined_ops(plugin);
  cpu::add_array_kernels(backend);
  cpu::add_copy_kernels(backend);
  cpu::add_decoder_kernels(backend);
  cpu::add_element_kernels(backend);
  cpu::add_joined_kernels(backend);
  cpu::add_mask_kernels(backend);
  cpu::add_order_kernels(backend);
  cpu::add_packed_kernels(backend);
  cpu::add_panel_kernels(backend);
  cpu::add_product_kernels(backend);
  cpu::add_reduce_kernels(backend);
  cpu::add_system_kernels(backend);
  cpu::add_tree_kernels(backend);
  cpu::add_window_kernels(backend);
  cpu::add_quantization_kernels(backend);
  plugin.add_pass(
      {.name = "cpu-fuse",
       .help = "Finds layer normalization and attention, and fuses what surrounds products and convolutions.",
       .needs = "monadic !ordered",
       .flags = GRAFT_PASS_OPTIONAL | GRAFT_PASS_IDEMPOTENT},
      cpu::fuse);
  plugin.add_pass({.name = "cpu-join",
                   .help = "Joins two products of one matrix with vectors, and the steps of a histogram.",
                   .needs = "ordered !owned !kernels-selected",
                   .flags = GRAFT_PASS_OPTIONAL},
                  cpu::join);
  plugin.add_pass({.name = "cpu-pack",
                   .help = "Stores a share of the large weights in the order in which their kernels read them.",
                   .needs = "ordered !owned",
                   .flags = GRAFT_PASS_OPTIONAL},
                  cpu::pack);
}
