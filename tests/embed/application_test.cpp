// A program is safe from what an application does around it: with its files, its floating-point environment, its
// threads' affinity, and fork.
#include <fcntl.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xmmintrin.h>

#include <catch2/catch.hpp>
#include <cfenv>
#include <filesystem>
#include <graft/embed.hpp>
#include <optional>
#include <protozero/pbf_writer.hpp>
#include <thread>

#include "tests/scratch.hpp"

namespace graft::embed {
namespace {

namespace fs = std::filesystem;

Program compile_numpy(const std::string& source, const CompileOptions& options) {
  const test::Scratch scratch;
  return Program(scratch.write("p.py", "import numpy as np\n" + source), options);
}

// Files

/// An ONNX model of `y = x + w`, whose weights are in the model or in the file weights.bin.
std::string model_adding(std::string_view weights, bool is_external, const std::string& name) {
  using Message = protozero::pbf_writer;
  std::string bytes;
  Message model(bytes);
  model.add_int64(1, 8);
  Message(model, 8).add_int64(2, 17);
  Message graph(model, 7);
  {
    Message node(graph, 1);
    for (const auto& [field, word] : {std::pair{1, "x"}, {1, "w"}, {2, "y"}, {4, "Add"}}) node.add_string(field, word);
  }
  {
    Message tensor(graph, 5);
    tensor.add_int64(1, static_cast<int64_t>(weights.size() / sizeof(float)));
    tensor.add_int64(2, GRAFT_F32);
    tensor.add_string(8, "w");
    if (!is_external) tensor.add_bytes(9, weights.data(), weights.size());
    if (is_external) {
      tensor.add_int64(14, 1);
      Message entry(tensor, 13);
      entry.add_string(1, "location");
      entry.add_string(2, "weights.bin");
    }
  }
  Message(graph, 11).add_string(1, "x");
  Message(graph, 12).add_string(1, "y");
  graph.commit();
  return bytes.insert(0, std::string{'\x12', static_cast<char>(name.size())} + name);
}

TEST_CASE("a program outlives whatever happens to its files") {
  const size_t count = GENERATE(2048, 9 << 18);
  // The length of the producer's name decides whether the weights are aligned in the file.
  const auto [is_external, producer] =
      GENERATE(table<bool, std::string>({{true, ""}, {false, ""}, {false, "a"}, {false, "ab"}, {false, "abc"}}));
  const std::vector<float> weights(count, 1.5), expected(count, 2.5);
  const std::string_view bytes(reinterpret_cast<const char*>(weights.data()), count * sizeof(float));
  const test::Scratch scratch;
  scratch.write("weights.bin", bytes);
  const Program model(scratch.write("m.onnx", model_adding(bytes, is_external, producer)),
                      {.pipeline = "stream", .entries = {{"main", {{"x", "f32[]"}}}}});
  model.save(scratch.path("m.graft"));
  const Program saved(scratch.path("m.graft"));
  const auto after = [&](const auto& harm) {
    for (const char* name : {"m.onnx", "weights.bin", "m.graft"}) harm(scratch.path(name));
    for (const Program& program : {model, saved})
      REQUIRE((Instance(program).call("main", {1.0})[0].to_vector<float>() == expected));
  };
  after([](const std::string& path) {
    const std::string zeros(fs::file_size(path), '\0');
    const int file = open(path.c_str(), O_WRONLY);
    REQUIRE(write(file, zeros.data(), zeros.size()) == std::ssize(zeros));
    close(file);
  });
  after([](const std::string& path) { fs::resize_file(path, 0); });
  after([](const std::string& path) { fs::remove(path); });
}

TEST_CASE("an error quotes its line only while the source is unchanged") {
  using Catch::Contains;
  const test::Scratch scratch;
  const std::string path = scratch.write("p.py", "def main(n):\n    return 1 // n\n");
  Instance instance(Program(path, {.pipeline = "stream", .entries = {{"main", {{"n", "int"}}}}}));
  CHECK_THROWS_WITH(instance.call("main", {0}), Contains("p.py:2:") && Contains("return 1 // n"));
  const auto written = fs::last_write_time(path);
  scratch.write("p.py", "# another\n# program\n");
  fs::last_write_time(path, written + std::chrono::seconds(1));
  CHECK_THROWS_WITH(instance.call("main", {0}), Contains("p.py:2:") && !Contains("# program"));
}

// The floating-point environment, threads and fork

/// Runs `body` in a child process, which starts without worker threads. A hang fails too.
bool holds_in_child(const std::function<bool()>& body) {
  const pid_t child = fork();
  if (child == 0) {
    for (const int number : {SIGALRM, SIGFPE}) signal(number, SIG_DFL);
    alarm(60);
    try {
      _exit(body() ? 0 : 1);
    } catch (...) {
      _exit(2);
    }
  }
  int status = -1;
  waitpid(child, &status, 0);
  UNSCOPED_INFO("the child's wait status is " << status);
  return status == 0;
}

/// The thread sanitizer does not support new threads in the child of a process that has several.
#ifndef __SANITIZE_THREAD__

constexpr unsigned k_flush_to_zero = 0x8000, k_denormals_are_zero = 0x40;

/// Large enough for every thread to get a share.
constexpr int64_t k_long[] = {1 << 21};

Program scaling(const std::string& pipeline = "cpu") {
  return compile_numpy("def main(x, k):\n    return x * k\n",
                       {.pipeline = pipeline, .entries = {{"main", {{"x", "f64[?]"}, {"k", "float"}}}}});
}

bool scales(Instance& instance, double element, double factor, double product) {
  const std::vector<double> x(k_long[0], element);
  const std::vector<double> y = instance.call("main", {Data::tensor(x.data(), k_long), factor}).to_vector<double>();
  return std::ranges::all_of(
      y, [&](double got) { return std::bit_cast<int64_t>(got) == std::bit_cast<int64_t>(product); });
}

std::vector<pid_t> threads_of_process() {
  std::vector<pid_t> threads;
  for (const auto& entry : fs::directory_iterator("/proc/self/task"))
    threads.push_back(std::stoi(entry.path().filename()));
  return threads;
}

cpu_set_t affinity_of(pid_t thread) {
  cpu_set_t cpus{};
  sched_getaffinity(thread, sizeof cpus, &cpus);
  return cpus;
}

void pin_this_thread() {
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
}

/// How many threads a new process has after a long call: one on a machine or in a container with one CPU.
size_t threads_after_long_call(const Program& program) {
  Instance instance(program);
  return scales(instance, 2, 3, 6) ? threads_of_process().size() : 0;
}

TEST_CASE("results do not depend on the caller's floating-point environment, which it gets back") {
  const std::string pipeline = GENERATE("reference", "stream", "cpu");
  const auto disturb = GENERATE(
      as<void (*)()>(), [] { _mm_setcsr(_mm_getcsr() | k_flush_to_zero | k_denormals_are_zero); },
      [] { std::fesetround(FE_UPWARD); }, [] { std::fesetround(FE_TOWARDZERO); },
      [] { feenableexcept(FE_INVALID | FE_OVERFLOW | FE_DIVBYZERO | FE_UNDERFLOW); });
  CHECK(holds_in_child([&] {
    std::feclearexcept(FE_ALL_EXCEPT);
    disturb();
    const auto environment = [] { return std::tuple(_mm_getcsr(), std::fegetround(), fegetexcept()); };
    const auto callers = environment();
    bool holds = true;
    std::string printed;
    const auto print = [&](std::string_view words) {
      holds = holds && environment() == callers;
      printed += words;
      std::fesetround(FE_DOWNWARD);
    };
    const Program folding = compile_numpy(R"(
def main(one):
    print(1.0 / 3.0, 1.0 / 10.0, 5e-324 * 2.0, 1e308 * 10.0)
    print(one / 3.0, one / 10.0, 5e-324 * (one + one), 1e308 * (10.0 * one))
)",
                                          {.pipeline = pipeline, .entries = {{"main", {{"one", "float"}}}}});
    Instance(folding, {.print = print}).call("main", {1.0});
    const std::string line = "0.3333333333333333 0.1 1e-323 inf\n";
    holds = holds && printed == line + line && environment() == callers;

    // The workers start under that environment, and serve a caller with the default one too.
    Instance instance(scaling(pipeline));
    for (int turn = 0; turn < 4; ++turn) {
      holds = holds && scales(instance, 5e-324, 2, 1e-323) && scales(instance, 0.1, 3, 0.30000000000000004) &&
              scales(instance, 0.1, 5, 0.5);
      std::fesetenv(FE_DFL_ENV);
    }
    return holds;
  }));
}

TEST_CASE("a pinned first caller neither fixes the number of threads nor pins the workers") {
  const Program program = scaling();
  const bool has_one_cpu = holds_in_child([&] { return threads_after_long_call(program) == 1; });
  const cpu_set_t all = affinity_of(0);
  const bool pins_main_thread = GENERATE(false, true);
  CHECK(holds_in_child([&] {
    Instance first(program);
    const auto pinned_call = [&] {
      pin_this_thread();
      scales(first, 2, 3, 6);
      sched_setaffinity(0, sizeof all, &all);
    };
    pins_main_thread ? pinned_call() : std::thread(pinned_call).join();
    const auto is_free = [&](pid_t thread) {
      const cpu_set_t cpus = affinity_of(thread);
      return CPU_EQUAL(&cpus, &all);
    };
    return (has_one_cpu || threads_after_long_call(program) > 1) && std::ranges::all_of(threads_of_process(), is_free);
  }));
}

TEST_CASE("a forked child has time limits and workers, and can destroy its parent's instances") {
  const Program endless =
      compile_numpy("def main(n):\n    while n > 0:\n        n = n % 7 + 1\n", {.entries = {{"main", {{"n", "int"}}}}});
  std::optional<Instance> timed(std::in_place, endless, InstanceOptions{.time_limit = 0.2});
  const auto times_out = [&] {
    try {
      timed->call("main", {1});
    } catch (const Failure& failure) {
      return std::string_view(failure->name) == "TimeoutError";
    }
    return false;
  };
  CHECK(holds_in_child([&] { return timed.reset(), true; }));
  CHECK(holds_in_child([&] { return times_out() && holds_in_child(times_out) && (timed.reset(), true); }));
  CHECK(times_out());
  timed.reset();

  const Program program = scaling();
  const size_t in_parent = threads_after_long_call(program);
  CHECK(holds_in_child([&] { return in_parent > 0 && threads_after_long_call(program) == in_parent; }));
}

#endif

}  // namespace
}  // namespace graft::embed
