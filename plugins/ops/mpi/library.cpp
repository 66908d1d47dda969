// Finds, opens and initializes MPI without its headers. The constants are part of each library's binary interface.
#include "library.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <graft/error.hpp>
#include <span>

namespace graft::mpi {
namespace {

struct Constant {
  std::string_view name;
  const char* open_mpi_symbol;
  Handle mpich_value;
};

constexpr auto k_element_types = std::to_array<Constant>({
    {"float64", "ompi_mpi_double", 0x4c00080b},
    {"float32", "ompi_mpi_float", 0x4c00040a},
    {"int64", "ompi_mpi_int64_t", 0x4c00083a},
    {"int32", "ompi_mpi_int32_t", 0x4c000439},
    {"int16", "ompi_mpi_int16_t", 0x4c000238},
    {"int8", "ompi_mpi_int8_t", 0x4c000137},
    {"uint64", "ompi_mpi_uint64_t", 0x4c00083e},
    {"uint32", "ompi_mpi_uint32_t", 0x4c00043d},
    {"uint16", "ompi_mpi_uint16_t", 0x4c00023c},
    {"uint8", "ompi_mpi_uint8_t", 0x4c00013b},
    {"bool", "ompi_mpi_c_bool", 0x4c00013f},
    {"complex64", "ompi_mpi_c_float_complex", 0x4c000840},
    {"complex128", "ompi_mpi_c_double_complex", 0x4c001041},
});

constexpr auto k_reductions = std::to_array<Constant>({
    {"sum", "ompi_mpi_op_sum", 0x58000003},
    {"product", "ompi_mpi_op_prod", 0x58000004},
    {"maximum", "ompi_mpi_op_max", 0x58000001},
    {"minimum", "ompi_mpi_op_min", 0x58000002},
    {"logical_and", "ompi_mpi_op_land", 0x58000005},
    {"bitwise_and", "ompi_mpi_op_band", 0x58000006},
    {"logical_or", "ompi_mpi_op_lor", 0x58000007},
    {"bitwise_or", "ompi_mpi_op_bor", 0x58000008},
    {"logical_xor", "ompi_mpi_op_lxor", 0x58000009},
    {"bitwise_xor", "ompi_mpi_op_bxor", 0x5800000a},
});

Handle look_up(std::span<const Constant> table, const std::vector<Handle>& handles, std::string_view name) {
  for (size_t i = 0; i < table.size(); ++i) {
    if (table[i].name == name) return handles[i];
  }
  raise_error("RuntimeError", text("MPI has no '", name, "'"));
}

const char* environment(const char* name) { return std::getenv(name); }  // NOLINT(concurrency-mt-unsafe)

/// Under the launcher of the other family, each process would silently be a job of its own.
std::vector<const char*> library_names() {
  if (const char* chosen = environment("GRAFT_MPI_LIBRARY")) return {chosen};
  if (environment("OMPI_COMM_WORLD_SIZE") != nullptr) return {"libmpi.so.40"};
  if (environment("PMI_SIZE") != nullptr) return {"libmpich.so.12", "libmpi.so.12"};
  return {"libmpi.so.40", "libmpich.so.12", "libmpi.so.12"};
}

void* open_library() {
  if (dlsym(RTLD_DEFAULT, "MPI_Init_thread") != nullptr) return RTLD_DEFAULT;
  for (const char* name : {"libmpi.so.40", "libmpich.so.12", "libmpi.so.12"}) {
    if (void* loaded = dlopen(name, RTLD_LAZY | RTLD_NOLOAD)) return loaded;
  }
  std::string causes;
  for (const char* name : library_names()) {
    if (void* opened = dlopen(name, RTLD_LAZY | RTLD_LOCAL)) return opened;
    causes += text(dlerror(), "; ");  // NOLINT(concurrency-mt-unsafe): the message belongs to the thread
  }
  raise_error("RuntimeError", text("cannot load an MPI library: ", causes,
                                   "install Open MPI or MPICH, or name the library in GRAFT_MPI_LIBRARY"));
}

}  // namespace

Library& Library::get() {
  static Library& library = *new Library();  // It must outlast the handlers that run at exit.
  int is_finalized = 0;
  library.finalized_(&is_finalized);
  if (is_finalized != 0) raise_error("RuntimeError", "MPI has been finalized");
  return library;
}

Library::Library()
    : handle_(open_library()),
      is_open_mpi_(dlsym(handle_, "ompi_mpi_comm_world") != nullptr),
      finalized_(reinterpret_cast<int (*)(int*)>(find("MPI_Finalized"))) {
  if (!is_open_mpi_ && dlsym(handle_, "MPIR_Dup_fn") == nullptr) {
    raise_error("RuntimeError", "the MPI library has the binary interface of neither Open MPI nor MPICH");
  }
  for (const Constant& type : k_element_types)
    element_types_.push_back(constant(type.open_mpi_symbol, type.mpich_value));
  for (const Constant& how : k_reductions) reductions_.push_back(constant(how.open_mpi_symbol, how.mpich_value));
  communicators_ = {constant("ompi_mpi_comm_world", 0x44000000), constant("ompi_mpi_comm_self", 0x44000001)};
  if (!ask("MPI_Initialized")) initialize();
}

void Library::initialize() {
  constexpr int k_thread_multiple = 3;
  int provided = 0;
  check(reinterpret_cast<int (*)(int*, char***, int, int*)>(find("MPI_Init_thread"))(nullptr, nullptr,
                                                                                     k_thread_multiple, &provided));
  const auto set_handler = reinterpret_cast<int (*)(Handle, Handle)>(find("MPI_Comm_set_errhandler"));
  for (const Handle one : communicators_) check(set_handler(one, constant("ompi_mpi_errors_return", 0x54000001)));
  // Finalizing waits for the other processes, which may be waiting for one that has failed. If that one just ends, the
  // launcher ends them too. A forked child is no part of the job.
  static const pid_t k_process = getpid();
  const auto at_exit = [](int status, void* self) {
    std::fflush(stdout);
    if (status == 0 && getpid() == k_process) static_cast<const Library*>(self)->finalize();
  };
  on_exit(at_exit, this);
}

void Library::finalize() const {
  if (!ask("MPI_Finalized")) reinterpret_cast<int (*)()>(find("MPI_Finalize"))();
}

bool Library::ask(const char* function) const {
  int answer = 0;
  reinterpret_cast<int (*)(int*)>(find(function))(&answer);
  return answer != 0;
}

void* Library::find(const char* symbol) const {
  if (void* address = dlsym(handle_, symbol)) return address;
  raise_error("RuntimeError", text("the MPI library lacks ", symbol));
}

Handle Library::constant(const char* open_mpi_symbol, Handle mpich_value) const {
  return is_open_mpi_ ? reinterpret_cast<Handle>(find(open_mpi_symbol)) : mpich_value;
}

void Library::check(int code) const {
  if (code == 0) return;
  std::array<char, 4096> message{};
  int length = 0;
  reinterpret_cast<int (*)(int, char*, int*)>(find("MPI_Error_string"))(code, message.data(), &length);
  raise_error("RuntimeError", text("MPI reports: ", message.data()));
}

Handle Library::element_type(std::string_view name) const { return look_up(k_element_types, element_types_, name); }
Handle Library::reduction(std::string_view name) const { return look_up(k_reductions, reductions_, name); }

void* Library::in_place() const {
  return reinterpret_cast<void*>(is_open_mpi_ ? intptr_t{1} : intptr_t{-1});  // NOLINT(performance-no-int-to-ptr)
}

Status Library::read(const RawStatus& raw) const {
  static const Routine<const RawStatus*, Handle, int64_t*> k_count("MPI_Get_elements_x");
  const size_t source_at = is_open_mpi_ ? 0 : 2;
  Status status{raw.words[source_at], raw.words[source_at + 1]};
  k_count(&raw, element_type("uint8"), &status.bytes);
  return status;
}

Handle Library::communicator(int64_t number) {
  const std::lock_guard lock(mutex_);
  const auto index = static_cast<size_t>(number);
  if (index >= communicators_.size() || communicators_[index] == 0) raise_error("RuntimeError", "invalid communicator");
  return communicators_[index];
}

bool Library::is_alive(int64_t number) {
  const std::lock_guard lock(mutex_);
  return static_cast<size_t>(number) < communicators_.size() && communicators_[static_cast<size_t>(number)] != 0;
}

int64_t Library::add_communicator(Handle handle) {
  if (handle == constant("ompi_mpi_comm_null", 0x04000000)) return -1;
  const std::lock_guard lock(mutex_);
  communicators_.push_back(handle);
  return std::ssize(communicators_) - 1;
}

void Library::forget_communicator(int64_t number) {
  const std::lock_guard lock(mutex_);
  communicators_.at(static_cast<size_t>(number)) = 0;
}

}  // namespace graft::mpi
