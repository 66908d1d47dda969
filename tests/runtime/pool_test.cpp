// Where an instance's memory comes from.
#include "core/runtime/pool.hpp"

#include <algorithm>
#include <catch2/catch.hpp>
#include <random>
#include <span>
#include <vector>

namespace graft::host {
namespace {

constexpr size_t k_granule = BlockArena::k_granule;

TEST_CASE("an arena joins gaps, but never across chunks") {
  std::vector<std::byte> memory(8 * k_granule);
  BlockArena arena;
  arena.add_chunk({memory.data(), 4 * k_granule});
  arena.add_chunk({&memory[4 * k_granule], 4 * k_granule});
  CHECK(arena.take(5 * k_granule) == nullptr);
  void* first = arena.take(k_granule);
  void* second = arena.take(2 * k_granule);
  void* third = arena.take(k_granule);
  CHECK(arena.remove_unused_chunk().size == 4 * k_granule);
  CHECK(arena.take(k_granule) == nullptr);
  arena.give({first, k_granule});
  arena.give({third, k_granule});
  CHECK(arena.take(2 * k_granule) == nullptr);
  CHECK(arena.remove_unused_chunk().data == nullptr);
  arena.give({second, 2 * k_granule});
  CHECK(arena.take(4 * k_granule) == first);
}

TEST_CASE("blocks of an arena never overlap, and all return to it") {
  std::vector<std::byte> memory(300 * k_granule);
  BlockArena arena;
  for (size_t chunk = 0; chunk < 3; ++chunk) arena.add_chunk({&memory[chunk * 100 * k_granule], 100 * k_granule});
  std::vector<std::span<std::byte>> live;
  std::mt19937 random(1);
  const auto give_one = [&] {
    std::swap(live[random() % live.size()], live.back());
    const std::span<std::byte> block = live.back();
    REQUIRE(std::count(block.begin(), block.end(), block.front()) == std::ssize(block));
    arena.give({block.data(), block.size()});
    live.pop_back();
  };
  for (int turn = 0; turn < 5000; ++turn) {
    const size_t size = (1 + random() % 20) * k_granule;
    if (void* data = arena.take(size)) {
      std::ranges::fill(live.emplace_back(static_cast<std::byte*>(data), size), static_cast<std::byte>(turn));
    } else {
      give_one();
    }
  }
  while (!live.empty()) give_one();
  for (size_t chunk = 0; chunk < 3; ++chunk) CHECK(arena.remove_unused_chunk().size == 100 * k_granule);
}

TEST_CASE("layers of shrinking size share memory, and a repeated call asks the system for none") {
  size_t requests = 0, held = 0;
  {
    Pool pool(
        {.allocate = [&](size_t size) { return ++requests, held += size, operator new(size, std::align_val_t{64}); },
         .free = [&](void* data, size_t size) { held -= size, operator delete(data, std::align_val_t{64}); }});
    constexpr size_t k_largest = size_t{1} << 20;
    const auto call = [&] {
      Block input{pool.allocate(k_largest), k_largest};
      for (size_t size = k_largest; size > k_largest / 16; size = size * 3 / 4) {
        const Block output{pool.allocate(size), size};
        pool.free(input.data, input.size);
        input = output;
      }
      pool.free(input.data, input.size);
    };
    call();
    CHECK(held <= 2 * k_largest);
    requests = 0;
    call();
    CHECK((requests == 0) == Pool::k_reuses);
  }
  CHECK(held == 0);
}

}  // namespace
}  // namespace graft::host
