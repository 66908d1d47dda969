// An archive ends with a record that says where its directory is. That has an entry for each member, with the place
// of the member's own header, after which its bytes follow.
#include "archives.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>

namespace graft::files {
namespace {

constexpr size_t k_piece = size_t{1} << 16U;
constexpr uint64_t k_stored = 0, k_deflated = 8;
/// zlib's way to ask for a stream without a header.
constexpr int k_bare_stream = -MAX_WBITS;

[[noreturn]] void reject_archive() {
  raise_error("NotImplementedError", "the .npz archive is damaged or has over 4 GiB");
}

std::string bytes_at(File& file, uint64_t offset, size_t count) {
  std::string bytes(count, '\0');
  file.seek(static_cast<int64_t>(offset), SEEK_SET);
  if (file.read_into(bytes.data(), count) != count) reject_archive();
  return bytes;
}

uint64_t number_in(std::string_view bytes, size_t offset, size_t size) {
  if (offset + size > bytes.size()) reject_archive();
  uint64_t number = 0;
  std::memcpy(&number, bytes.data() + offset, size);
  return number;
}

const Bytef* unsigned_bytes(std::string_view bytes) { return reinterpret_cast<const Bytef*>(bytes.data()); }

/// Gives the stream its input, and `take` all that comes out.
template <class Step, class Take>
void pump(z_stream& stream, std::string_view input, const Step& step, const Take& take) {
  stream.next_in = unsigned_bytes(input);
  stream.avail_in = static_cast<uInt>(input.size());
  std::string output(k_piece, '\0');
  for (bool is_full = true; is_full;) {
    stream.next_out = reinterpret_cast<Bytef*>(output.data());
    stream.avail_out = k_piece;
    if (const int status = step(); status < 0 && status != Z_BUF_ERROR) reject_archive();
    is_full = stream.avail_out == 0 && take(std::string_view(output));
    if (stream.avail_out != 0) take(std::string_view(output).substr(0, k_piece - stream.avail_out));
  }
}

}  // namespace

std::vector<Member> members_of(File& archive) {
  constexpr size_t k_end_record = 22, k_entry = 46;
  const auto size = static_cast<uint64_t>(archive.seek(0, SEEK_END));
  const size_t searched = std::min<uint64_t>(size, k_end_record + UINT16_MAX);
  const std::string tail = bytes_at(archive, size - searched, searched);
  const size_t end = tail.rfind("PK\5\6");
  if (end == std::string::npos || number_in(tail, end + 12, 4) > size) reject_archive();
  const std::string directory = bytes_at(archive, number_in(tail, end + 16, 4), number_in(tail, end + 12, 4));
  std::vector<Member> members;
  for (size_t at = 0; at < directory.size();) {
    const auto field = [&](size_t offset, size_t width) { return number_in(directory, at + offset, width); };
    const uint64_t offset = field(42, 4);
    members.push_back({directory.substr(at + k_entry, field(28, 2)), field(10, 2), field(16, 4), field(20, 4), offset});
    at += k_entry + field(28, 2) + field(30, 2) + field(32, 2);
  }
  return members;
}

std::unique_ptr<File> extract(File& archive, const Member& member, bool only_start) {
  constexpr size_t k_header = 30;
  const std::string header = bytes_at(archive, member.offset, k_header);
  if (!header.starts_with("PK\3\4") || (member.method != k_stored && member.method != k_deflated)) reject_archive();
  const uint64_t start = member.offset + k_header + number_in(header, 26, 2) + number_in(header, 28, 2);
  auto file = std::make_unique<File>();
  uLong checksum = 0;
  const auto take = [&](std::string_view bytes) {
    checksum = crc32_z(checksum, unsigned_bytes(bytes), bytes.size());
    file->write(bytes);
    return !only_start;
  };
  z_stream stream{};
  if (inflateInit2(&stream, k_bare_stream) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ending(&stream, inflateEnd);
  for (uint64_t done = 0; done < member.stored_size && (done == 0 || !only_start); done += k_piece) {
    const std::string piece = bytes_at(archive, start + done, std::min<uint64_t>(k_piece, member.stored_size - done));
    member.method == k_stored ? void(take(piece))
                              : pump(stream, piece, [&] { return inflate(&stream, Z_NO_FLUSH); }, take);
  }
  if (!only_start && checksum != member.checksum) reject_archive();
  file->seek(0, SEEK_SET);
  return file;
}

void run_scratch(Launch& launch) { set_file_result(launch, std::make_unique<File>()); }

void run_checksum(Launch& launch) {
  const std::string_view bytes = string_of(launch.input(0));
  launch.set_result(int_value(static_cast<int64_t>(crc32_z(0, unsigned_bytes(bytes), bytes.size()))));
}

void run_deflate(Launch& launch) {
  constexpr int k_usual_memory = 8;
  z_stream stream{};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, k_bare_stream, k_usual_memory, Z_DEFAULT_STRATEGY) !=
      Z_OK)
    throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ending(&stream, deflateEnd);
  const std::string_view bytes = string_of(launch.input(0));
  std::string packed;
  const auto take = [&](std::string_view piece) { return packed += piece, true; };
  for (size_t done = 0; done <= bytes.size(); done += k_piece) {
    launch.poll();
    const int flush = bytes.size() - done < k_piece ? Z_FINISH : Z_NO_FLUSH;
    pump(stream, bytes.substr(done, k_piece), [&] { return deflate(&stream, flush); }, take);
  }
  launch.set_result(launch.new_string(packed));
}

void run_members(Launch& launch) {
  std::string names;
  for (const Member& member : members_of(file_of(launch.input(0)))) names += member.name + '\0';
  launch.set_result(launch.new_string(names));
}

void run_member(Launch& launch) {
  File& archive = file_of(launch.input(0));
  const std::vector<Member> members = members_of(archive);
  const auto found = std::ranges::find(members, string_of(launch.input(1)), &Member::name);
  if (found == members.end()) raise_error("NotImplementedError", "this member of the archive is no array");
  set_file_result(launch, extract(archive, *found));
}

}  // namespace graft::files
