// The limits of control groups, read from copies of what /proc and /sys hold in several kinds of container.
#include "core/io/resources.hpp"

#include <catch2/catch.hpp>

#include "tests/scratch.hpp"

namespace graft::host {
namespace {

using Limits = std::pair<uint64_t, uint64_t>;  // bytes, CPUs
constexpr uint64_t k_no_limit = GroupLimits::k_none;

Limits limits_in(const std::string& groups, const std::string& mounts,
                 const std::vector<std::pair<std::string, std::string>>& files) {
  const test::Scratch scratch;
  scratch.write("proc/self/cgroup", groups);
  scratch.write("proc/self/mountinfo", "21 1 8:1 / / rw - ext4 /dev/sda1 rw\n" + mounts);
  for (const auto& [path, content] : files) scratch.write("sys/fs/cgroup/" + path, content + "\n");
  const GroupLimits limits = read_group_limits(scratch.path());
  return {limits.memory_bytes, limits.cpus};
}

constexpr const char* k_version_2 = "30 21 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";

TEST_CASE("version 2: the tightest ancestor counts") {
  CHECK(limits_in("0::/\n", k_version_2, {{"memory.max", "1000"}, {"cpu.max", "150000 100000"}}) == Limits{1000, 2});
  CHECK(limits_in("0::/pods/a:1/box\n", k_version_2,
                  {{"pods/memory.max", "5000"},
                   {"pods/cpu.max", "50000 100000"},
                   {"pods/a:1/memory.max", "3000"},
                   {"pods/a:1/cpu.max", "400000 100000"},
                   {"pods/a:1/box/memory.max", "max"},
                   {"pods/a:1/box/cpu.max", "max 100000"},
                   {"pods/other/memory.max", "7"}}) == Limits{3000, 1});
}

TEST_CASE("version 1: each controller has its own group and mount") {
  const std::string mounts =
      "31 21 0:27 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
      "32 21 0:28 / /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
      "33 21 0:29 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n"
      "34 21 0:30 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n";
  CHECK(limits_in("5:cpuset:/x\n4:memory:/m/n\n3:cpu,cpuacct:/c/d\n0::/\n", mounts,
                  {{"memory/memory.limit_in_bytes", "9223372036854771712"},
                   {"memory/m/memory.limit_in_bytes", "4096"},
                   {"memory/m/n/memory.limit_in_bytes", "8192"},
                   {"cpu,cpuacct/c/cpu.cfs_quota_us", "300000"},
                   {"cpu,cpuacct/c/cpu.cfs_period_us", "100000"},
                   {"cpu,cpuacct/c/d/cpu.cfs_quota_us", "-1"},
                   {"cpu,cpuacct/c/d/cpu.cfs_period_us", "100000"}}) == Limits{4096, 3});
}

TEST_CASE("a container sees only its own part of the hierarchy") {
  const std::string mount = "33 21 0:29 /docker/a\\040b /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n";
  CHECK(limits_in("4:memory:/docker/a b/job\n", mount,
                  {{"memory/memory.limit_in_bytes", "9000"}, {"memory/job/memory.limit_in_bytes", "8000"}}) ==
        Limits{8000, k_no_limit});
  CHECK(limits_in("4:memory:/docker/a b\n", mount,
                  {{"memory/memory.limit_in_bytes", "9000"},
                   {"memory/memory.stat", "cache 5\nhierarchical_memory_limit 6000\ntotal_rss 3"}}) ==
        Limits{6000, k_no_limit});
  CHECK(limits_in("4:memory:/docker/a bc\n", mount, {{"memory/memory.limit_in_bytes", "9000"}}) ==
        Limits{k_no_limit, k_no_limit});
}

TEST_CASE("absent and unreadable groups set no limit") {
  CHECK(limits_in("", k_version_2, {{"memory.max", "1000"}}) == Limits{k_no_limit, k_no_limit});
  CHECK(limits_in("0::/a\n", k_version_2, {{"memory.max", "lots"}, {"cpu.max", "5 0"}}) ==
        Limits{k_no_limit, k_no_limit});
  CHECK(read_group_limits(test::Scratch().path()).cpus == k_no_limit);
}

}  // namespace
}  // namespace graft::host
