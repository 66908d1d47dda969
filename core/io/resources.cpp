// /proc/self/cgroup names the process's group in each hierarchy, and /proc/self/mountinfo tells where a hierarchy, or a
// part of it, is mounted. A group is a folder there, its limits are files, and those of its ancestors bind it too.
#include "core/io/resources.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <thread>
#include <vector>

#include "core/io/file.hpp"

namespace graft::host {
namespace {

using Words = std::vector<std::string>;

Words split_at(std::string_view text, std::string_view separators) {
  Words words;
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find_first_of(separators, start), text.size());
    words.emplace_back(text.substr(start, end - start));
  }
  return words;
}

/// A file that is absent sets no limit.
Words read_split(const std::string& path, std::string_view separators) {
  if (::access(path.c_str(), R_OK) != 0) return {};
  try {
    return split_at(FileContents(path).bytes(), separators);
  } catch (const IoError&) {
    return {};
  }
}

Words read_words(const std::string& path) { return read_split(path, " \n"); }

/// "max" and "-1" mean no limit.
uint64_t limit_at(const Words& words, size_t index) {
  uint64_t number = 0;
  if (index < words.size()) std::from_chars(words[index].data(), words[index].data() + words[index].size(), number);
  return number != 0 ? number : GroupLimits::k_none;
}

void tighten_cpus(GroupLimits& limits, uint64_t quota, uint64_t period) {
  if (quota != GroupLimits::k_none && period != GroupLimits::k_none)
    limits.cpus = std::min(limits.cpus, (quota - 1) / period + 1);
}

void tighten_by_group(GroupLimits& limits, const std::string& folder) {
  const Words bandwidth = read_words(folder + "/cpu.max");
  tighten_cpus(limits, limit_at(bandwidth, 0), limit_at(bandwidth, 1));
  tighten_cpus(limits, limit_at(read_words(folder + "/cpu.cfs_quota_us"), 0),
               limit_at(read_words(folder + "/cpu.cfs_period_us"), 0));
  for (const char* name : {"/memory.max", "/memory.limit_in_bytes"})
    limits.memory_bytes = std::min(limits.memory_bytes, limit_at(read_words(folder + name), 0));
}

/// Version 1 also tells the limit of ancestors that lie outside the mount.
void tighten_by_hidden_ancestors(GroupLimits& limits, const std::string& folder) {
  const Words statistics = read_words(folder + "/memory.stat");
  const auto key = std::ranges::find(statistics, "hierarchical_memory_limit");
  limits.memory_bytes = std::min(limits.memory_bytes, limit_at(statistics, key - statistics.begin() + 1));
}

/// mountinfo writes a space or a backslash in a path as three octal digits, such as \040.
std::string unescaped(std::string path) {
  for (size_t at = path.find('\\'); at != std::string::npos && at + 4 <= path.size(); at = path.find('\\', at + 1)) {
    unsigned char byte = 0;
    std::from_chars(&path[at + 1], &path[at + 4], byte, 8);
    path.replace(at, 4, 1, static_cast<char>(byte));
  }
  return path;
}

/// Version 2 has one hierarchy for all controllers, which is listed with none.
bool serves(const Words& controllers, std::string_view controller) {
  return controller.empty() ? controllers.empty() : std::ranges::count(controllers, controller) != 0;
}

/// Each line is NUMBER:CONTROLLERS:GROUP. Empty if no hierarchy has the controller.
std::string own_group(const Words& memberships, std::string_view controller) {
  for (const std::string& line : memberships) {
    const Words fields = split_at(line, ":");
    if (fields.size() >= 3 && serves(split_at(fields[1], ","), controller))
      return line.substr(fields[0].size() + fields[1].size() + 2);
  }
  return {};
}

/// The folders of a group and of its ancestors in a mount, outermost first. The line of the mount is
/// ID PARENT DEVICE TOP_GROUP FOLDER ... TYPE SOURCE OPTIONS.
Words group_folders(const Words& mount, std::string_view controller, const std::string& group) {
  const bool is_hierarchy = mount.size() >= 10 &&
                            mount[mount.size() - 3] == (controller.empty() ? "cgroup2" : "cgroup") &&
                            (controller.empty() || serves(split_at(mount.back(), ","), controller));
  if (!is_hierarchy) return {};
  const std::filesystem::path below = std::filesystem::path(group).lexically_relative(unescaped(mount[3]));
  if (below.empty() || *below.begin() == "..") return {};
  Words folders{unescaped(mount[4])};
  for (const std::filesystem::path& name : below) {
    if (name != ".") folders.push_back(folders.back() + '/' + name.string());
  }
  return folders;
}

const GroupLimits& own_limits() {
  static const GroupLimits k_limits = read_group_limits();
  return k_limits;
}

}  // namespace

GroupLimits read_group_limits(const std::string& root) {
  GroupLimits limits;
  const Words memberships = read_split(root + "/proc/self/cgroup", "\n");
  for (const std::string& line : read_split(root + "/proc/self/mountinfo", "\n")) {
    if (line.find(" - cgroup") == std::string::npos) continue;
    for (const std::string_view controller : {"", "cpu", "memory"}) {
      const Words folders = group_folders(split_at(line, " "), controller, own_group(memberships, controller));
      for (const std::string& folder : folders) tighten_by_group(limits, root + folder);
      if (controller == "memory" && !folders.empty()) tighten_by_hidden_ancestors(limits, root + folders.back());
    }
  }
  return limits;
}

uint64_t usable_memory() {
  static const uint64_t k_machine = static_cast<uint64_t>(::sysconf(_SC_PHYS_PAGES)) * ::getpagesize();
  return std::min(k_machine, own_limits().memory_bytes);
}

uint32_t usable_cpus() {
  cpu_set_t cpus, main_thread;
  const bool known = ::sched_getaffinity(0, sizeof cpus, &cpus) == 0;
  if (known && ::sched_getaffinity(::getpid(), sizeof main_thread, &main_thread) == 0)
    CPU_OR(&cpus, &cpus, &main_thread);
  const uint64_t count = known ? CPU_COUNT(&cpus) : std::max(1U, std::thread::hardware_concurrency());
  return static_cast<uint32_t>(std::min(count, own_limits().cpus));
}

}  // namespace graft::host
