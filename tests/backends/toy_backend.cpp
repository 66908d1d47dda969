// A backend as a vendor might begin one: three kernels, memory of its own, a layout of its own, and a compound
// operation that it claims. All else falls back.
//
// Its streams are as late as they may be: work runs only when a download, an event or `finish` needs it, and new
// memory is full of NaN. So a missing transfer or event gives a wrong result, every time.
#include <deque>
#include <graft/device.hpp>

namespace {

using namespace graft;

using Memory = std::vector<std::byte>;

/// Columns one after the other, in padded blocks of four rows.
constexpr Layout k_panels{"panels", "10", 0, 4};

class ToyQueue : public Queue {
 public:
  explicit ToyQueue(bool has_events) : has_events_(has_events) {}

  void* allocate(size_t size) override { return new Memory(size, std::byte{0xff}); }
  void free(void* memory) noexcept override { delete static_cast<Memory*>(memory); }

  void upload(uint32_t stream, void* memory, const void* from, size_t size) override {
    const auto* bytes = static_cast<const std::byte*>(from);
    enqueue(stream, [=, staged = Memory(bytes, bytes + size)] { std::memcpy(bytes_of(memory), staged.data(), size); });
  }

  void download(uint32_t stream, void* to, void* memory, size_t size) override {
    run_until(stream, end_of(stream));
    std::memcpy(to, bytes_of(memory), size);
  }

  void copy(uint32_t stream, void* to, void* from, size_t size) override {
    enqueue(stream, [=] { std::memcpy(bytes_of(to), bytes_of(from), size); });
  }

  void wait(uint32_t stream, uint32_t other) override {
    if (has_events_) enqueue(stream, [this, other, event = end_of(other)] { run_until(other, event); });
  }

  void finish() override {
    for (uint32_t stream = GRAFT_MAX_STREAMS; stream-- > 0;) run_until(stream, end_of(stream));
  }

  void enqueue(uint32_t stream, std::function<void()> work) { streams_.at(stream).waiting.push_back(std::move(work)); }
  static std::byte* bytes_of(void* memory) { return static_cast<Memory*>(memory)->data(); }

 private:
  struct Stream {
    std::deque<std::function<void()>> waiting;
    size_t started = 0;
  };

  size_t end_of(uint32_t stream) const { return streams_.at(stream).started + streams_.at(stream).waiting.size(); }

  void run_until(uint32_t index, size_t end) {
    for (Stream& stream = streams_.at(index); stream.started < end;) {
      const std::function<void()> work = std::move(stream.waiting.front());
      stream.waiting.pop_front();
      ++stream.started;
      work();
    }
  }

  bool has_events_;
  std::array<Stream, GRAFT_MAX_STREAMS> streams_;
};

struct ToyDevice : Device {
  bool has_events;

  explicit ToyDevice(Attr options) : has_events(options["events"].boolean()) {}
  std::unique_ptr<Queue> create_queue() override { return std::make_unique<ToyQueue>(has_events); }
};

/// A matrix on the device. It owns its sizes, since the work outlives the launch.
class Matrix {
 public:
  Matrix(const DeviceTensor& tensor, Sizes dims, bool in_panels)
      : memory_(tensor.memory),
        offset_(tensor.offset),
        dims_(dims),
        strides_(broadcast_strides(tensor.dims, tensor.strides, dims)),
        in_panels_(in_panels) {}

  static Matrix input(const Launch& launch, size_t index, bool in_panels = false) {
    return {device_read(launch, launch.input(index)), sizes_of(launch.input(index)), in_panels};
  }

  int64_t columns() const { return dims_[1]; }

  float& operator()(int64_t row, int64_t column) const {
    auto* elements = reinterpret_cast<float*>(ToyQueue::bytes_of(memory_));
    return elements[in_panels_ ? k_panels.position(dims_, std::array{row, column})
                               : offset_ + row * strides_[0] + column * strides_[1]];
  }

 private:
  void* memory_;
  int64_t offset_;
  Extents dims_;
  Extents strides_;
  bool in_panels_;
};

/// Makes the result, and enqueues the work that fills it.
void compute(const Launch& launch, const Extents& dims, bool in_panels,
             std::function<float(int64_t, int64_t)> element) {
  const Matrix result(device_result(launch, dims, in_panels ? k_panels.size_in_bytes(DType::F32, dims) : 0), dims,
                      in_panels);
  queue_of<ToyQueue>(launch).enqueue(launch.raw().stream, [=, element = std::move(element)] {
    for (int64_t row = 0; row < dims[0]; ++row) {
      for (int64_t column = 0; column < dims[1]; ++column) result(row, column) = element(row, column);
    }
  });
}

void run_add(Launch& launch) {
  const Extents dims = broadcast_sizes(sizes_of(launch.input(0)), sizes_of(launch.input(1)));
  const Matrix a(device_read(launch, launch.input(0)), dims, false);
  const Matrix b(device_read(launch, launch.input(1)), dims, false);
  compute(launch, dims, false, [=](int64_t row, int64_t column) { return a(row, column) + b(row, column); });
}

void run_matmul(Launch& launch) {
  const ProductSizes sizes(sizes_of(launch.input(0)), sizes_of(launch.input(1)));
  const Matrix a = Matrix::input(launch, 0, true);
  const Matrix b = Matrix::input(launch, 1);
  compute(launch, sizes.result, true, [=](int64_t row, int64_t column) {
    float sum = 0;
    for (int64_t k = 0; k < a.columns(); ++k) sum += a(row, k) * b(k, column);
    return sum;
  });
}

void run_softmax(Launch& launch) {
  const Matrix x = Matrix::input(launch, 0);
  compute(launch, Extents(sizes_of(launch.input(0))), false, [=](int64_t row, int64_t column) {
    float sum = 0;
    for (int64_t k = 0; k < x.columns(); ++k) sum += std::exp(x(row, k) - x(row, column));
    return 1 / sum;
  });
}

Kernel prepare_relayout(Device& /*device*/, const Application& application) {
  return [packs = application.attr("to").string() == k_panels.name](Launch& launch) {
    compute(launch, Extents(sizes_of(launch.input(0))), packs, Matrix::input(launch, 0, !packs));
  };
}

const char* only_matrices(Device& /*device*/, const Application& application) {
  const auto is_matrix = [](Type type) { return type.rank() == 2; };
  return std::all_of(application.operands.begin(), application.operands.end(), is_matrix) ? nullptr
                                                                                          : "it takes only matrices";
}

const char* only_rows(Device& /*device*/, const Application& application) {
  const int64_t axis = known_int(application.operand(1)).value_or(0);
  const bool along_rows = application.operand(0).rank() == 2 && (axis == 1 || axis == -1);
  return along_rows && !application.attr("log").boolean(false) ? nullptr : "it takes only the rows of a matrix";
}

auto always(void (*run)(Launch&)) {
  return [run](Device& /*device*/, const Application& /*application*/) -> Kernel { return run; };
}

}  // namespace

GRAFT_PLUGIN("toy", "1.0.0", plugin) {
  const DeviceBackend backend(
      plugin, {.name = "toy",
               .help = "Three kernels on a simulated device.",
               .options = {{"events", OptionType::Bool, "true", "Whether streams wait for each other."}},
               .open = [](Attr options) { return std::make_unique<ToyDevice>(options); }});
  constexpr uint32_t k_f32 = dtype_set(DType::F32);
  backend.add_kernel({.operation = "add", .dtypes = k_f32, .objection = only_matrices, .prepare = always(run_add)});
  backend.add_kernel({.operation = "matmul",
                      .dtypes = k_f32,
                      .layouts = "panels plain -> panels",
                      .objection = only_matrices,
                      .prepare = always(run_matmul)});
  backend.add_kernel({.operation = "softmax", .dtypes = k_f32, .objection = only_rows, .prepare = always(run_softmax)});
  backend.add_kernel(
      {.operation = "relayout", .dtypes = k_f32, .objection = only_matrices, .prepare = prepare_relayout});
}
