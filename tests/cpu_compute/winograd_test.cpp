// Winograd's convolutions agree with the direct one, and each output depends only on the inputs under its window.
#include "backends/cpu/compute/winograd.hpp"

#include <bit>
#include <cmath>

#include "backends/cpu/compute/winograd_line.hpp"
#include "backends/cpu/compute/winograd_window.hpp"
#include "dice.hpp"

namespace graft::cpu {
namespace {

Convolution random_image(Dice& dice) {
  Convolution c{dice.between(1, 2), 1, dice.pick({16, 21}), dice.pick({17, 32, 35})};
  for (const int i : {1, 2}) {
    WindowAxis& axis = c.window.axes[i];
    axis = {.output = dice.between(8, i == 1 ? 50 : 20), .taps = 3, .pad = dice.between(0, 2)};
    axis.input = axis.reach() - axis.pad - dice.between(0, 2);
  }
  REQUIRE(suits_winograd(c));
  return c;
}

Convolution random_line(Dice& dice) {
  Convolution c{dice.between(1, 2), 1, dice.pick({64, 69}), dice.pick({64, 75})};
  WindowAxis& axis = c.window.axes[2];
  axis = {.output = dice.between(100, 300), .taps = dice.between(3, 11), .dilation = dice.pick({1, 2, 5, 12})};
  axis.pad = dice.between(0, 30);
  axis.input = axis.reach() - axis.pad - dice.between(0, 30);
  REQUIRE(suits_winograd_line(c));
  return c;
}

/// Whether the window of an output holds a pixel of the input.
bool holds(const Window& window, Index output, Index pixel) {
  for (int i = 2; i >= 0; --i) {
    const WindowAxis& axis = window.axes[i];
    const Index distance = pixel % axis.input + axis.pad - output % axis.output;
    if (distance < 0 || distance % axis.dilation != 0 || distance / axis.dilation >= axis.taps) return false;
    pixel /= axis.input, output /= axis.output;
  }
  return true;
}

template <typename Weights>
std::vector<float> output_of(Convolution c, const std::vector<float>& input, const Weights* transformed) {
  std::vector<float> output(c.batch * c.output_channels * c.window.outputs(), 99);
  c.input = input.data(), c.output = output.data();
  transformed != nullptr ? transformed->convolve(c, 0) : convolve(c, 0);
  return output;
}

template <typename Weights>
void check_exact_sums(Dice& dice, Convolution c) {
  const auto input = dice.values<float>(c.batch * c.input_channels * c.window.inputs());
  const auto weights = dice.values<float>(c.output_channels * c.input_channels * c.window.taps());
  const auto residual = dice.values<float>(c.batch * c.output_channels * c.window.outputs());
  c.weights = weights.data();
  c.input_activation = {UnaryKind::leaky_relu, 0.5};
  c.epilogue = {.row_bias = weights.data(), .residual = residual.data()};
  const Weights transformed(c);
  REQUIRE((output_of(c, input, &transformed) == output_of<Weights>(c, input, nullptr)));
}

/// Changes a few pixels of the first image.
template <typename Weights>
void check_windows(Dice& dice, Convolution c) {
  constexpr float k_endless = std::numeric_limits<float>::infinity();
  const std::array<float, 6> intruders = {0.3F, 1e9F, -3e38F, k_endless, -k_endless, std::nanf("")};
  const bool is_blank = dice.chance(4);
  auto input = dice.reals(c.batch * c.input_channels * c.window.inputs());
  if (is_blank) std::ranges::fill(input, 0.0F);
  const auto weights = dice.reals(c.output_channels * c.input_channels * c.window.taps());
  c.weights = weights.data();
  c.epilogue = {.row_bias = weights.data()};
  if (dice.chance(2)) c.epilogue.activation = {UnaryKind::clamp, -2, 2};
  const Weights transformed(c);
  const std::vector<float> before = output_of(c, input, &transformed);
  const Index outputs = c.window.outputs();
  std::vector<bool> reached(outputs);
  for (Index count = dice.between(1, 4); count > 0; --count) {
    const Index pixel = dice.between(0, c.window.inputs() - 1);
    input[dice.between(0, c.input_channels - 1) * c.window.inputs() + pixel] = intruders[dice.between(0, 5)];
    for (Index output = 0; output < outputs; ++output)
      reached[output] = reached[output] || holds(c.window, output, pixel);
  }
  const std::vector<float> after = output_of(c, input, &transformed);
  const std::vector<float> direct = output_of<Weights>(c, input, nullptr);
  const auto same = [](float a, float b) { return std::bit_cast<uint32_t>(a) == std::bit_cast<uint32_t>(b); };
  Index leaks = 0, wrong_kinds = 0;
  for (Index at = 0; at < std::ssize(after); ++at) {
    if (at >= c.output_channels * outputs || !reached[at % outputs]) {
      leaks += !same(after[at], is_blank ? weights[at / outputs % c.output_channels] : before[at]);
    } else if (!std::isfinite(after[at]) || !std::isfinite(direct[at])) {
      wrong_kinds += !same(after[at], direct[at]);
    }
  }
  CAPTURE(c.window.taps(), c.window.axes[2].dilation, is_blank);
  REQUIRE(leaks == 0);
  REQUIRE(wrong_kinds == 0);
}

TEST_CASE("Winograd's convolutions equal the direct one where no sum rounds") {
  for_each_instruction_set([] {
    Dice dice;
    for (int turn = 0; turn < 12; ++turn) {
      check_exact_sums<WinogradWeights>(dice, random_image(dice));
      check_exact_sums<WinogradLineWeights>(dice, random_line(dice));
    }
  });
}

TEST_CASE("no bit of an output depends on an input outside its window") {
  for_each_instruction_set([] {
    Dice dice;
    for (int turn = 0; turn < 20; ++turn) {
      check_windows<WinogradWeights>(dice, random_image(dice));
      check_windows<WinogradLineWeights>(dice, random_line(dice));
    }
  });
}

TEST_CASE("a tap that a filter leaves out in every channel is noticed") {
  Dice dice;
  Convolution c = random_image(dice);
  std::vector<float> weights = dice.reals(c.output_channels * c.input_channels * 9);
  c.weights = weights.data();
  std::fill_n(weights.begin(), c.input_channels * 9, 0.0F);
  float* last_filter = &weights[(c.output_channels - 1) * c.input_channels * 9];
  for (Index input = 1; input < c.input_channels; ++input) last_filter[input * 9 + 5] = 0;
  REQUIRE(!has_masked_taps(c));
  last_filter[5] = 0;
  REQUIRE(has_masked_taps(c));
}

}  // namespace
}  // namespace graft::cpu
