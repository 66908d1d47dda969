// The cpu kernels that promise the reference kernels' very bits, on awkward values and with each instruction set.
#include <catch2/catch.hpp>
#include <graft/strides.hpp>
#include <random>

#include "backends/cpu/compute/simd/routines.hpp"
#include "core/driver/pipeline.hpp"
#include "core/runtime/context.hpp"
#include "core/runtime/linker.hpp"
#include "tests/paths.hpp"

using namespace graft;
using namespace graft::host;

namespace {

constexpr std::array k_all_dtypes = {DType::Bool, DType::I8,  DType::I16, DType::I32, DType::I64,
                                     DType::U8,   DType::U16, DType::U32, DType::U64, DType::F16,
                                     DType::BF16, DType::F32, DType::F64};

/// How the elements of an operand are drawn.
enum class Spread : uint8_t { Few, Even, Bits, Edges, Rising };
constexpr std::array k_spreads = {Spread::Few, Spread::Even, Spread::Bits, Spread::Edges, Spread::Rising};

class Comparison {
 public:
  ~Comparison() { cpu::simd::use_instruction_set(cpu::simd::best_instruction_set()); }

  /// With `reversed`, the last axis runs backwards through memory.
  GraftValue tensor(DType dtype, const Dims& dims, Spread spread, bool reversed = false) {
    GraftTensor* made = context_.heap().tensor(dtype, dims);
    for (int64_t i = 0; i < count_of(dims); ++i) fill(dtype, TensorView(*made).at(i), spread, i);
    if (!reversed) return tensor_value(made);
    Dims strides(made->strides, made->strides + dims.size());
    strides.back() = -1;
    return tensor_value(context_.heap().view(*made, dims, strides, dims.back() - 1));
  }

  /// Does nothing where the operation or the cpu backend does not take the operands.
  void check(const char* operation, const std::vector<GraftValue>& inputs, const Entries& attrs = {}) {
    const Module module = store_->module();
    Application application{module.op(operation), module.dict(attrs)};
    for (const GraftValue& input : inputs) {
      const Dims dims(sizes_of(input).begin(), sizes_of(input).end());
      application.operands.push_back(is_object(input) ? module.tensor_type(DType(input.dtype), dims)
                                                      : module.int_type());
    }
    try {
      module.infer(application);
    } catch (const Error&) {
      return;
    }
    if (choose_kernel(*store_, store_->backends().front(), application).kernel == nullptr) return;
    const std::string expected = run(store_->backends().back(), application, inputs);
    for (int set = 0; set <= static_cast<int>(cpu::simd::best_instruction_set()); ++set) {
      cpu::simd::use_instruction_set(static_cast<cpu::simd::InstructionSet>(set));
      INFO(operation << ' ' << application.operands.back().text() << " to " << application.result.text() << " from "
                     << application.operand(0).text() << ", set " << set);
      CHECK((run(store_->backends().front(), application, inputs) == expected));
    }
    ++compared;
  }

  void free_tensors() { context_.heap().collect({}); }

  int compared = 0;

 private:
  void fill(DType dtype, void* element, Spread spread, int64_t position) {
    constexpr double k_edges[] = {
        0,      0.25,         0.5,     1.5,       2.5,     7,      8,         63,     64,           255.5,
        65519,  65520,        0x1p-25, 0x1.8p-24, 0x1p-14, 0x1p23, 8388607.5, 0x1p31, 0x1p31 - 0.5, 0x1p32,
        0x1p52, 0x1p52 - 0.5, 0x1p63,  0x1p64,    5e-324,  1e308,  INFINITY,  NAN};
    const uint64_t bits = random_();
    double value = std::floor(static_cast<double>(position) / 2);
    if (spread == Spread::Few) value = static_cast<double>(bits % 3);
    if (spread == Spread::Even) value = static_cast<double>(bits % 1'000'000) / 8;
    if (spread == Spread::Edges) value = k_edges[bits % std::size(k_edges)];
    if (spread != Spread::Rising && bits >> 63 != 0) value = -value;
    if (spread == Spread::Bits) {
      write_integer(is_float(dtype) ? find_dtype(text('u', 8 * size_of(dtype))) : dtype, element,
                    static_cast<int64_t>(bits));
    } else if (is_float(dtype)) {
      write_real(dtype, element, value);
    } else {
      write_integer(dtype, element, std::abs(value) < 0x1p63 ? static_cast<int64_t>(value) : INT64_MIN);
    }
  }

  /// The bytes of the result with one NaN for all, or the error.
  std::string run(const OpenBackend& backend, const Application& application, const std::vector<GraftValue>& inputs) {
    Linker linker(*store_);
    const GraftSite site = linker.prepare(application, *choose_kernel(*store_, backend, application).kernel, &backend);
    GraftValue value{};
    const GraftStatus status = context_.launch(site, inputs.data(), value);
    Linker::unbind(site);
    if (status != GRAFT_OK) return context_.take_error().name;
    context_.heap().settle(value);
    const TensorView view(value);
    for (int64_t i = 0; is_float(view.dtype) && i < view.count(); ++i) {
      if (std::isnan(read_real(view.dtype, view.at(i)))) write_real(view.dtype, view.at(i), NAN);
    }
    return shape_text(view.dims) + std::string(view.as<char>(), static_cast<char*>(view.at(view.count())));
  }

  Pipeline pipeline_{PipelineChoice{
      test::source_path("tests/backends/exact_kernels.yaml"), {}, test::build_path("lib/graft/plugins")}};
  std::shared_ptr<ModuleStore> store_ = pipeline_.create_module();
  Context context_{InstanceOptions{}};
  std::mt19937_64 random_{1};
};

}  // namespace

TEST_CASE("the cpu's elementwise kernels give the reference kernels' bits") {
  const std::pair<Dims, Dims> shapes[] = {{{1100}, {1100}}, {{3, 600}, {3, 1}}, {{70, 3}, {3}}, {{9, 37}, {}}};
  Comparison comparison;
  for (const DType dtype : k_all_dtypes) {
    for (const Spread spread : {Spread::Few, Spread::Even, Spread::Bits, Spread::Edges}) {
      for (const auto& [dims, other_dims] : shapes) {
        const GraftValue x = comparison.tensor(dtype, dims, spread, dims[0] == 9);
        const GraftValue y = comparison.tensor(dtype, other_dims, spread);
        for (const DType target : k_all_dtypes) comparison.check("cast", {x}, {{"dtype", target}});
        for (const char* name : {"round", "floor", "ceil", "trunc", "is_nan", "bit_not"}) comparison.check(name, {x});
        for (const char* name : {"equal", "not_equal", "less", "less_equal", "greater", "greater_equal", "add",
                                 "subtract", "multiply", "minimum", "maximum", "bit_and", "bit_or", "bit_xor",
                                 "shift_left", "shift_right", "floor_divide", "remainder"}) {
          comparison.check(name, {x, y});
        }
        for (const char* kind : {"sum", "minimum", "maximum"}) {
          if (is_float(dtype)) break;
          for (const int64_t axis : {0, -1}) comparison.check("reduce", {x, int_value(axis)}, {{"kind", kind}});
        }
        comparison.check("select", {comparison.tensor(DType::Bool, dims, Spread::Few), y, x});
        comparison.free_tensors();
      }
    }
  }
  const GraftValue halves = comparison.tensor(DType::F16, {300'000}, Spread::Bits);
  comparison.check("cast", {halves}, {{"dtype", DType::F32}});
  comparison.check("cast", {comparison.tensor(DType::F32, {300'000}, Spread::Bits)}, {{"dtype", DType::F16}});
  CHECK(comparison.compared > 3000);
}

TEST_CASE("the cpu's kernels of order give the reference kernels' bits") {
  const std::pair<Dims, int64_t> shapes[] = {
      {{20'000}, 0}, {{7, 301}, 1}, {{2, 40, 3}, 1}, {{3, 600}, 0}, {{5, 9}, -1}};
  Comparison comparison;
  for (const DType dtype :
       {DType::Bool, DType::I8, DType::I32, DType::U32, DType::I64, DType::U64, DType::F32, DType::F64}) {
    for (const Spread spread : k_spreads) {
      for (const auto& [dims, number] : shapes) {
        const GraftValue x = comparison.tensor(dtype, dims, spread, dims[0] == 7);
        const GraftValue axis = int_value(number);
        for (const char* name : {"sort", "argsort"}) comparison.check(name, {x, axis});
        for (const bool flag : {false, true}) {
          comparison.check("arg_reduce", {x, axis}, {{"kind", flag ? "maximum" : "minimum"}});
          comparison.check("top_positions", {x, axis, int_value(flag ? 3 : 30)}, {{"largest", dims.size() != 2}});
          comparison.check("top_positions", {x, axis, int_value(flag ? 1 : 9)}, {{"largest", dims.size() == 2}});
          comparison.check("search_sorted", {comparison.tensor(dtype, {flag ? 500 : 37}, spread, flag), x},
                           {{"right", flag != (dims[0] == 3)}});
        }
        comparison.free_tensors();
      }
    }
  }
  CHECK(comparison.compared > 1500);
}
