// Files, as operations with the I/O effect. Each is refused, when it is typed and again when its kernel is prepared,
// unless the module has the attribute `file_access`. The host removes that attribute where it is not allowed.
#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <filesystem>
#include <graft/ops/files.hpp>

#include "archives.hpp"
#include "arrays.hpp"
#include "file.hpp"

namespace graft::files {
namespace {

namespace op = ops::file;

enum class Part : uint8_t { None, Truth, Integer, Text, Stream, Tensor, Loaded };

void require_access(Module module) {
  if (module.attr("file_access") == module.literal("offered")) module.set_attr("file_access", true);
  if (module.attr("file_access").boolean(false)) return;
  refuse("the program uses files, which the application has not allowed",
         "set 'allow_files' in the compile options, or pass the data as arguments");
}

bool fits(Type type, Part part) {
  if (part == Part::Integer) return type.is_scalar() && !is_float(type.dtype());
  if (part == Part::Stream) return type == type.module().opaque_type(k_file_type);
  return part == Part::Text ? type.is(Kind::String) : type.is_tensor();
}

Type result_type(const Application& application, Part part) {
  const Module module = application.module();
  switch (part) {
    case Part::Truth: return module.bool_type();
    case Part::Integer: return module.int_type();
    case Part::Text: return module.string_type();
    case Part::Stream: return module.opaque_type(k_file_type);
    case Part::Loaded: break;
    default: return module.none_type();
  }
  const Type type = op::read_array.type(application);
  for (const Type member : type.alternatives()) {
    if (member != module.tensor_type(member.dtype(), Dims(member.rank(), k_unknown_dim)))
      type_error("'file.read_array' reads tensors whose sizes are unknown");
  }
  return module.tuple_type({type, module.bool_type()});
}

std::string_view text_at(const Launch& launch, size_t position) { return string_of(launch.input(position)); }

void run_open(Launch& launch) {
  using enum File::LineEnds;
  const std::string_view ends = text_at(launch, op::open.line_ends);
  set_file_result(launch, std::make_unique<File>(text_at(launch, op::open.path), text_at(launch, op::open.mode),
                                                 ends == "translated" ? Translated : (ends == "any" ? Any : Plain),
                                                 launch.integer(op::open.is_utf8) != 0));
}

void run_close(Launch& launch) { file_of(launch.input(0)).close(); }
void run_is_closed(Launch& launch) { launch.set_result(bool_value(file_of(launch.input(0)).is_closed())); }
void run_look_ahead(Launch& launch) { launch.set_result(launch.new_string(file_of(launch.input(0)).look_ahead())); }
void run_write(Launch& launch) { file_of(launch.input(0)).write(text_at(launch, op::write.bytes)); }
void run_hold(Launch& launch) { file_of(launch.input(0)).hold(); }
void run_flush(Launch& launch) { file_of(launch.input(0)).flush(); }

Kernel prepare_read(const Application& application) {
  return [is_line = op::read.line(application)](Launch& launch) {
    launch.set_result(launch.new_string(file_of(launch.input(0)).read(launch, launch.integer(op::read.size), is_line)));
  };
}

void run_seek(Launch& launch) {
  File& file = file_of(launch.input(0));
  launch.set_result(int_value(file.seek(launch.integer(op::seek.offset), launch.integer(op::seek.whence))));
}

void run_kind(Launch& launch) {
  const std::string path(text_at(launch, 0));
  struct stat status{};
  const bool exists = path.find('\0') == std::string::npos && stat(path.c_str(), &status) == 0;
  launch.set_result(int_value(!exists ? 0 : S_ISREG(status.st_mode) ? 1 : S_ISDIR(status.st_mode) ? 2 : 3));
}

void run_size(Launch& launch) {
  File::settle_writes_to(system_path(text_at(launch, 0)));
  struct stat status{};
  if (stat(system_path(text_at(launch, 0)).c_str(), &status) != 0) raise_system_error(text_at(launch, 0));
  launch.set_result(int_value(status.st_size));
}

Kernel prepare_remove(const Application& application) {
  return [is_folder = op::remove.folder(application)](Launch& launch) {
    if ((is_folder ? rmdir : unlink)(system_path(text_at(launch, 0)).c_str()) != 0)
      raise_system_error(text_at(launch, 0));
  };
}

void run_make_folder(Launch& launch) {
  const auto permissions = static_cast<mode_t>(launch.integer(op::make_folder.permissions));
  if (mkdir(system_path(text_at(launch, 0)).c_str(), permissions) != 0) raise_system_error(text_at(launch, 0));
}

void run_real_path(Launch& launch) {
  std::error_code error;
  const std::filesystem::path whole = std::filesystem::current_path(error) / text_at(launch, 0);
  std::string path = error ? "" : std::filesystem::weakly_canonical(whole, error);
  if (error) raise_error("OSError", error.message());
  if (path.size() > 1 && path.ends_with('/')) path.pop_back();
  launch.set_result(launch.new_string(path));
}

void run_current_folder(Launch& launch) {
  std::array<char, PATH_MAX> path{};
  if (getcwd(path.data(), path.size()) == nullptr) raise_system_error();
  launch.set_result(launch.new_string(path.data()));
}

void run_list(Launch& launch) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(system_path(text_at(launch, 0)).c_str()), closedir);
  if (!folder) raise_system_error(text_at(launch, 0));
  std::string names;
  while (const dirent* entry = readdir(folder.get())) {
    if (const std::string_view name = entry->d_name; name != "." && name != "..") names.append(name) += '\0';
  }
  launch.set_result(launch.new_string(names));
}

void run_environment(Launch& launch) {
  std::string variables;
  for (char** variable = environ; *variable != nullptr; ++variable) variables.append(*variable) += '\0';
  launch.set_result(launch.new_string(variables));
}

void run_processor_count(Launch& launch) { launch.set_result(int_value(sysconf(_SC_NPROCESSORS_ONLN))); }

/// It has either `run` or `prepare`.
struct Operation {
  const OpDeclaration& declaration;
  std::vector<Part> operands;
  Part result;
  void (*run)(Launch&);
  Kernel (*prepare)(const Application&);
};

void add(const Backend& reference, const Operation& operation) {
  const auto infer = [operation](Application& application) {
    require_access(application.module());
    for (size_t i = 0; i < operation.operands.size(); ++i) {
      if (fits(application.operand(i), operation.operands[i])) continue;
      type_error(text("'", application.op.name(), "' cannot take a ", application.operand(i), " as operand ", i));
    }
    application.may_fail();
    return result_type(application, operation.result);
  };
  const auto prepare = [operation](const Application& application) {
    require_access(application.module());
    return operation.run != nullptr ? Kernel(operation.run) : operation.prepare(application);
  };
  reference.plugin().add_op(operation.declaration, {.effects = effect::io, .infer = infer});
  reference.add_kernel({.operation = operation.declaration, .prepare = prepare});
}

void define(const Plugin& plugin) {
  using enum Part;
  const std::vector<Operation> operations{
      {op::open, {Text, Text, Text, Integer}, Stream, run_open},
      {op::close, {Stream}, None, run_close},
      {op::is_closed, {Stream}, Truth, run_is_closed},
      {op::read, {Stream, Integer}, Text, nullptr, prepare_read},
      {op::look_ahead, {Stream}, Text, run_look_ahead},
      {op::write, {Stream, Text}, None, run_write},
      {op::hold, {Stream}, None, run_hold},
      {op::flush, {Stream}, None, run_flush},
      {op::seek, {Stream, Integer, Integer}, Integer, run_seek},
      {op::write_array, {Tensor, Stream}, None, run_write_array},
      {op::read_array, {Stream}, Loaded, nullptr, prepare_read_array},
      {op::scratch, {}, Stream, run_scratch},
      {op::checksum, {Text}, Integer, run_checksum},
      {op::deflate, {Text}, Text, run_deflate},
      {op::members, {Stream}, Text, run_members},
      {op::member, {Stream, Text}, Stream, run_member},
      {op::list, {Text}, Text, run_list},
      {op::environment, {}, Text, run_environment},
      {op::processor_count, {}, Integer, run_processor_count},
      {op::kind, {Text}, Integer, run_kind},
      {op::size, {Text}, Integer, run_size},
      {op::remove, {Text}, None, nullptr, prepare_remove},
      {op::make_folder, {Text, Integer}, None, run_make_folder},
      {op::real_path, {Text}, Text, run_real_path},
      {op::current_folder, {}, Text, run_current_folder},
  };
  for (const Operation& operation : operations) add(Backend(plugin, "reference"), operation);
  plugin.add_op(op::save, {.expand = expand_save});
  plugin.add_op(op::load, {.expand = expand_load});
}

}  // namespace
}  // namespace graft::files

GRAFT_PLUGIN("file_ops", "1.0.0", plugin) { graft::files::define(plugin); }
