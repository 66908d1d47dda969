// A .npy file is a magic string, a version, the length of a header, the header (a written dict) and the elements.
#include "arrays.hpp"

#include <sys/stat.h>

#include <charconv>
#include <graft/lattice.hpp>
#include <graft/ops/files.hpp>

#include "archives.hpp"

namespace graft::files {
namespace {

constexpr std::string_view k_magic = "\x93NUMPY";
/// The module's attribute with the types that the program saves, by path. The empty path has all of them.
constexpr const char* k_saved_arrays = "saved_arrays";

struct Header {
  DType dtype = DType::Invalid;
  Dims dims;
  bool is_column_major = false;
  bool is_big_endian = false;
};

std::string type_code(DType dtype) { return text(info(dtype).family, size_of(dtype)); }

[[noreturn]] void reject_header() { raise_error("ValueError", "the header of the .npy file is damaged"); }

/// What follows a key, in a header without spaces.
std::string_view after_key(std::string_view header, std::string_view key) {
  const std::string written = text('\'', key, "':");
  const size_t start = header.find(written);
  if (start == std::string_view::npos) reject_header();
  return header.substr(start + written.size());
}

DType parse_element_type(std::string_view description) {
  for (const DTypeInfo& entry : k_dtypes) {
    const bool has_code = entry.size != 0 && description.size() > 2 && description[0] == '\'';
    if (has_code && description.substr(2).starts_with(type_code(entry.dtype) + '\'')) return entry.dtype;
  }
  raise_error("NotImplementedError", text("graft has no arrays of the element type ",
                                          description.substr(0, description.find(',')), " of this .npy file"));
}

Dims parse_shape(std::string_view shape) {
  if (!shape.starts_with('(')) reject_header();
  Dims dims;
  for (shape.remove_prefix(1); !shape.starts_with(')');) {
    const auto [end, error] = std::from_chars(shape.data(), shape.data() + shape.size(), dims.emplace_back());
    if (error != std::errc() || dims.back() < 0 || dims.size() > GRAFT_MAX_RANK) reject_header();
    shape.remove_prefix(static_cast<size_t>(end - shape.data()));
    if (shape.starts_with(',')) shape.remove_prefix(1);
  }
  return dims;
}

Header read_header(File& file) {
  std::string start(k_magic.size() + 2, '\0');
  if (file.read_into(start.data(), start.size()) == 0) raise_error("EOFError", "No data left in file");
  if (start.starts_with("PK"))
    raise_error("NotImplementedError", "graft loads an archive only from a constant path that ends in .npz");
  if (!start.starts_with(k_magic)) raise_error("ValueError", "the file is not in the .npy format");
  const char version = start[k_magic.size()];
  uint32_t length = 0;
  file.read_into(&length, version == 1 ? 2 : 4);
  if (version < 1 || version > 3 || length > UINT16_MAX) reject_header();
  std::string header(length, '\0');
  if (file.read_into(header.data(), length) != length) reject_header();
  std::erase_if(header, [](char c) { return c == ' ' || c == 'L'; });  // Old files have sizes such as 3L.
  std::ranges::replace(header, '"', '\'');
  const std::string_view description = after_key(header, "descr");
  return {parse_element_type(description), parse_shape(after_key(header, "shape")),
          after_key(header, "fortran_order").starts_with("True"), description.starts_with("'>")};
}

/// NumPy leaves room for the slowest axis to grow to 21 digits, and aligns the elements to 64 bytes.
std::string written_header(const TensorView& x, bool is_column_major) {
  std::string header = text("{'descr': '", size_of(x.dtype) == 1 ? '|' : '<', type_code(x.dtype),
                            "', 'fortran_order': ", is_column_major ? "True" : "False", ", 'shape': (");
  for (size_t axis = 0; axis < x.rank(); ++axis) header += text(axis == 0 ? "" : ", ", x.dims[axis]);
  header += x.rank() == 1 ? ",), }" : "), }";
  if (x.rank() > 0) header.append(21 - text(is_column_major ? x.dims.back() : x.dims.front()).size(), ' ');
  header.append(64 - (k_magic.size() + 5 + header.size()) % 64, ' ') += '\n';
  return text(k_magic, '\x01', '\x00', static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256),
              header);
}

bool is_only_column_major(const TensorView& x) {
  int64_t expected = 1;
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    if (x.dims[axis] != 1 && x.strides[axis] != expected) return false;
    expected *= x.dims[axis];
  }
  return !x.is_contiguous();
}

Type any_size(Module module, DType dtype, size_t rank) { return module.tensor_type(dtype, Dims(rank, k_unknown_dim)); }

Type type_in(Module module, File& file) {
  const Header header = read_header(file);
  return any_size(module, header.dtype, header.dims.size());
}

/// Of the array with this name, or without one of all arrays.
Type type_in_archive(Module module, File& archive, std::string_view name) {
  Type type = module.never_type();
  for (const Member& member : members_of(archive)) {
    if (name.empty() || member.name == text(name, ".npy"))
      type = join(type, type_in(module, *extract(archive, member, true)));
  }
  return type;
}

/// Where the archive's path ends in a path such as "weights.npz/bias"; npos in any other.
size_t end_of_archive(std::string_view path) {
  const size_t extension = path.rfind(".npz/");
  return extension == std::string_view::npos || path.ends_with(".npy") ? std::string_view::npos
                                                                       : path.find('/', extension);
}

/// `never` unless it is a regular file with a good header. Opening a pipe would take data from the program.
Type type_on_disk(Module module, std::string_view whole) {
  const size_t end = end_of_archive(whole);
  const std::string_view path = whole.substr(0, end);
  struct stat status{};
  if (stat(std::string(path).c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return module.never_type();
  try {
    File file(path, "r");
    return path == whole ? type_in(module, file) : type_in_archive(module, file, whole.substr(end + 1));
  } catch (const Error&) {
    return module.never_type();  // The program meets the same error, if the file is still like that.
  }
}

Type saved_under(Module module, std::string_view path) {
  const Attr saved = module.attr(k_saved_arrays)[path];
  return saved ? saved.type() : module.never_type();
}

std::string_view known_path(Node path) { return path.type().is(Kind::String) ? path.type().value().string("") : ""; }

}  // namespace

void run_write_array(Launch& launch) {
  const TensorView x = launch.tensor(ops::file::write_array.x);
  const bool is_column_major = is_only_column_major(x);
  const TensorView dense = is_column_major ? x : launch.contiguous(ops::file::write_array.x);
  File& file = file_of(launch.input(ops::file::write_array.file));
  file.write(written_header(x, is_column_major));
  file.write({dense.as<char>(), static_cast<size_t>(x.count()) * size_of(x.dtype)});
}

Kernel prepare_read_array(const Application& application) {
  const Type type = ops::file::read_array.type(application);
  std::vector<std::pair<DType, size_t>> accepted;
  for (const Type member : type.alternatives()) accepted.emplace_back(member.dtype(), member.rank());
  return [accepted, expected = std::string(type.text())](Launch& launch) {
    File& file = file_of(launch.input(0));
    Header header = read_header(file);
    if (std::ranges::find(accepted, std::pair(header.dtype, header.dims.size())) == accepted.end()) {
      raise_error("NotImplementedError",
                  text("the file holds an array of ", info(header.dtype).numpy_name, " with ", header.dims.size(),
                       " axes, but the program was compiled for ", expected,
                       "; compile it with a constant path while the file is there, or pass the array as an input"));
    }
    if (header.is_column_major) std::ranges::reverse(header.dims);
    const GraftValue made = launch.hold(launch.new_tensor(header.dtype, header.dims));
    const TensorView x(made);
    const size_t width = size_of(x.dtype);
    const std::span bytes(x.as<char>(), static_cast<size_t>(x.count()) * width);
    if (file.read_into(bytes.data(), bytes.size()) != bytes.size())
      raise_error("ValueError", "the .npy file ends before all its elements");
    for (size_t at = 0; header.is_big_endian && at < bytes.size(); at += width)
      std::ranges::reverse(bytes.subspan(at, width));
    if (x.dtype == DType::Bool) std::ranges::replace_if(bytes, [](char byte) { return byte != 0; }, char{1});
    const GraftValue pair = launch.new_tuple(2);
    elements_of(pair)[0] = retain(made);
    elements_of(pair)[1] = bool_value(header.is_column_major);
    launch.set_result(pair);
  };
}

Node expand_save(const Builder& builder, const Nodes& operands, const Application& application) {
  const auto& at = ops::file::save;
  const Module module = application.module();
  const Type x = operands[at.x].type();
  if (!x.is_tensor()) type_error("only an array can be saved");
  const std::string_view whole = known_path(operands[at.path]);
  const size_t end = end_of_archive(whole);
  for (const std::string_view path :
       {std::string_view(), whole.substr(0, end == std::string_view::npos ? 0 : end + 1), whole}) {
    const Type all = join(saved_under(module, path), any_size(module, x.dtype(), x.rank()));
    module.set_attr(k_saved_arrays, module.attr(k_saved_arrays).with(path, all));
  }
  return builder.apply(ops::file::write_array, {operands[at.x], operands[at.file]}, {{"reads_layout", x.rank() > 1}});
}

Node expand_load(const Builder& builder, const Nodes& operands, const Application& application) {
  const Module module = application.module();
  const std::string_view path = known_path(operands[ops::file::load.path]);
  Type type = module.never_type();
  if (!path.empty() && module.attr("file_access")) type = join(saved_under(module, path), type_on_disk(module, path));
  if (type.is(Kind::Never)) {
    type = saved_under(module, "");
    for (const DType dtype : {DType::F64, DType::I64}) {
      type = join(type, join(any_size(module, dtype, 1), any_size(module, dtype, 2)));
    }
  }
  return builder.apply(ops::file::read_array, {operands[ops::file::load.file]}, {{"type", type}});
}

}  // namespace graft::files
