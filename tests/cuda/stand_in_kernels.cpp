// The stand-in's NVRTC, which has the host's compiler make a shared library of a kernel, and its launches of those.
#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <sstream>
#include <vector>

#include "stand_in.hpp"

// Saves the registers that a call must keep, stores the stack pointer in *from, and goes on where `to` was stored.
extern "C" void stand_in_switch(void** from, void* to);
asm(R"(
  .pushsection .text
  .globl stand_in_switch
  .hidden stand_in_switch
stand_in_switch:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
  .popsection
)");

namespace graft::cuda {

struct OpaqueProgram {
  std::string source, log, image;
};

/// What stand_in_prelude.inc gives each kernel.
struct OpaqueFunction {
  unsigned* group;
  unsigned* thread;
  void (**barrier)();
  void (*measure)(size_t* sizes);
  void (*call)(void** parameters);
  unsigned group_size;
};

struct OpaqueModule {
  void* library;
  OpaqueFunction function;
};

namespace {

constexpr Status k_invalid_image = 200, k_not_found = 500, k_compilation_failed = 6;
constexpr std::array k_architectures{75, 80, 86, 89, 90};
constexpr std::string_view k_magic = "stand-in";

std::string read_file(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

class TemporaryFile {
 public:
  explicit TemporaryFile(std::string_view content = {}) {
    const char* folder = std::getenv("TMPDIR");
    path = std::string(folder != nullptr ? folder : "/tmp") + "/stand-in-XXXXXX";
    close(mkstemp(path.data()));
    std::ofstream(path, std::ios::binary) << content;
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() { unlink(path.c_str()); }

  std::string path;
};

/// `asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(y))` becomes `x = cvt_f32_f16(y)`.
std::string without_assembly(std::string source) {
  for (size_t start = 0; (start = source.find("asm(", start)) != std::string::npos;) {
    std::array<char, 64> instruction{}, result{}, operand{};
    int length = 0;
    std::sscanf(&source[start], R"(asm("%63[^ ] %%0, %%1;" : "=%*c"(%63[^)]) : "%*c"(%63[^)]))%n)", instruction.data(),
                result.data(), operand.data(), &length);
    require(length != 0, "the stand-in knows only assembly with one operand");
    std::replace(instruction.begin(), instruction.end(), '.', '_');
    source.replace(start, static_cast<size_t>(length),
                   std::string(result.data()) + " = " + instruction.data() + '(' + operand.data() + ')');
  }
  return source;
}

Status give_bytes(const std::string& bytes, char* place) {
  std::memcpy(place, bytes.c_str(), bytes.size() + 1);
  return 0;
}

Status give_size(const std::string& bytes, size_t* size) {
  *size = bytes.size() + 1;
  return 0;
}

/// Runs the threads of a group. The lock of the stand-in is held, so there is one at a time.
class Group {
 public:
  static void run(const OpaqueFunction& function, void** parameters, unsigned number) {
    static Group& k_group = *new Group();
    current = &k_group;
    k_group.function_ = &function;
    k_group.parameters_ = parameters;
    *function.group = number;
    *function.barrier = pause;
    k_group.run_threads(number % 2 == 1);
  }

 private:
  static constexpr size_t k_stack_words = 4096, k_saved_registers = 6;

  struct alignas(16) Thread {
    std::array<void*, k_stack_words> stack;
    void* position;
    bool has_ended;
  };

  /// A missing barrier may go unnoticed in one order of the threads, so every other group takes them backwards.
  void run_threads(bool backwards) {
    const unsigned size = function_->group_size;
    if (threads_.size() < size) threads_.resize(size);
    for (unsigned i = 0; i < size; ++i) {
      Thread& thread = threads_[i];
      thread.has_ended = false;
      thread.stack[k_stack_words - 2] = reinterpret_cast<void*>(start);
      thread.position = &thread.stack[k_stack_words - 2 - k_saved_registers];
    }
    for (unsigned ended = 0; ended == 0;) {
      for (unsigned i = 0; i < size; ++i) {
        running_ = &threads_[*function_->thread = backwards ? size - 1 - i : i];
        stand_in_switch(&scheduler_, running_->position);
        ended += running_->has_ended ? 1 : 0;
      }
      require(ended == 0 || ended == size, "some threads of a group wait at a barrier that others never reach");
    }
  }

  static void pause() { stand_in_switch(&current->running_->position, current->scheduler_); }

  static void start() {
    current->function_->call(current->parameters_);
    current->running_->has_ended = true;
    pause();
  }

  static inline Group* current = nullptr;
  const OpaqueFunction* function_ = nullptr;
  void** parameters_ = nullptr;
  std::vector<Thread> threads_;
  Thread* running_ = nullptr;
  void* scheduler_ = nullptr;
};

}  // namespace

// NVRTC

Status nvrtcGetNumSupportedArchs(int* number) {
  *number = k_architectures.size();
  return 0;
}

Status nvrtcGetSupportedArchs(int* architectures) {
  std::copy(k_architectures.begin(), k_architectures.end(), architectures);
  return 0;
}

Status nvrtcCreateProgram(ProgramHandle* program, const char* source, const char*, int, const char* const*,
                          const char* const*) {
  *program = new OpaqueProgram{source};
  return 0;
}

Status nvrtcDestroyProgram(ProgramHandle* program) {
  delete *program;
  return 0;
}

Status nvrtcCompileProgram(ProgramHandle program, int option_count, const char* const* options) {
  count("compilations");
  std::string all, macros;
  for (const std::string option : std::vector(options, options + option_count)) {
    all += ' ' + option;
    const size_t equals = option.find('=');
    if (option.starts_with("-D"))
      macros += "#define " + option.substr(2, equals - 2) + ' ' + option.substr(equals + 1) + '\n';
  }
  if (const std::string folder = setting("SOURCES"); !folder.empty())
    std::ofstream(folder + '/' + std::to_string(std::hash<std::string>()(program->source)) + ".cu")
        << "//" << all << '\n'
        << program->source;
  if (setting("ABSENT") == "compiler") return k_compilation_failed;
  program->image = "no code";
  if (setting("ABSENT") == "code") return 0;
  const TemporaryFile source(macros + without_assembly(program->source) + "STAND_IN_ENTRY\n"), library, log;
  const std::string command = "'" STAND_IN_COMPILER
                              "' -x c++ -std=c++17 -Og -w -pipe -fPIC -shared -nostdlib -fno-exceptions"
                              " -ffp-contract=off -include '" STAND_IN_PRELUDE "' '" +
                              source.path + "' -o '" + library.path + "' -lgcc 2>'" + log.path + "'";
  const bool has_failed = std::system(command.c_str()) != 0;
  program->log = read_file(log.path);
  const std::string code = read_file(library.path);
  program->image = std::string(k_magic) + std::to_string(code.size()) + ' ' + code;
  return has_failed ? k_compilation_failed : 0;
}

Status nvrtcGetProgramLogSize(ProgramHandle program, size_t* size) { return give_size(program->log, size); }
Status nvrtcGetProgramLog(ProgramHandle program, char* log) { return give_bytes(program->log, log); }
Status nvrtcGetCUBINSize(ProgramHandle program, size_t* size) { return give_size(program->image, size); }
Status nvrtcGetCUBIN(ProgramHandle program, char* binary) { return give_bytes(program->image, binary); }
Status nvrtcGetPTXSize(ProgramHandle program, size_t* size) { return give_size(program->image, size); }

Status nvrtcGetPTX(ProgramHandle program, char* assembly) {
  count("assemblies");
  return give_bytes(program->image, assembly);
}

// Modules

Status cuModuleLoadData(ModuleHandle* module, const void* image) {
  const auto entered = enter();
  const auto* bytes = static_cast<const char*>(image);
  if (std::strncmp(bytes, k_magic.data(), k_magic.size()) != 0) return k_invalid_image;
  char* code = nullptr;
  const size_t size = std::strtoul(bytes + k_magic.size(), &code, 10);
  void* library = dlopen(TemporaryFile({code + 1, size}).path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return k_invalid_image;
  *module = new OpaqueModule{library, *static_cast<const OpaqueFunction*>(dlsym(library, "stand_in_entry"))};
  return 0;
}

Status cuModuleUnload(ModuleHandle module) {
  const auto entered = enter();
  dlclose(module->library);
  delete module;
  return 0;
}

Status cuModuleGetFunction(FunctionHandle* function, ModuleHandle module, const char* name) {
  const auto entered = enter();
  *function = &module->function;
  return dlsym(module->library, name) != nullptr ? 0 : k_not_found;
}

Status cuLaunchKernel(FunctionHandle function, unsigned groups_x, unsigned groups_y, unsigned groups_z,
                      unsigned threads_x, unsigned threads_y, unsigned threads_z, unsigned shared_bytes,
                      StreamHandle stream, void** parameters, void** extra) {
  const auto entered = enter();
  require(groups_x > 0 && threads_x == function->group_size, "a launch has no groups, or groups of the wrong size");
  require(groups_y * groups_z * threads_y * threads_z == 1 && shared_bytes == 0 && extra == nullptr,
          "the stand-in knows only plain launches along one axis");
  std::array<size_t, 32> sizes{};
  function->measure(sizes.data());
  std::vector<std::vector<Address>> values;
  for (size_t i = 0; sizes.at(i) != 0; ++i)
    std::memcpy(values.emplace_back(sizes[i] / sizeof(Address)).data(), parameters[i], sizes[i]);
  enqueue(stream, [=] {
    count("kernels");
    std::vector<std::vector<Address>> translated = values;
    std::vector<void*> places;
    for (std::vector<Address>& value : translated) {
      if (value.size() == 1) value[0] = reinterpret_cast<Address>(on_host(value[0], 1));  // Only pointers are so short.
      places.push_back(value.data());
    }
    for (unsigned group = groups_x; group-- > 0;) Group::run(*function, places.data(), group);
  });
  return 0;
}

}  // namespace graft::cuda
