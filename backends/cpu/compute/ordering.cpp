// The sort deals the items into buckets that divide the range of their values evenly, and deals the fuller buckets
// again. One last pass then orders the few items within each. Both steps are stable, and the time is linear.
#include "ordering.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>
#include <utility>

#include "memory.hpp"
#include "simd/array_routines.hpp"
#include "simd/routines.hpp"
#include "thread_pool.hpp"

namespace graft::cpu {
namespace {

/// So many items are left to the last pass.
constexpr Index k_few_items = simd::k_sort_neighbourhood;
/// Up to here the number of buckets grows with that of the items. More would not stay in the cache.
constexpr Index k_cached_items = 8192;
constexpr Index k_buckets_beyond_cache = 1024;

template <typename T>
struct Placed {
  T value;
  Index position;
};

template <typename T>
T value_of(T item) {
  return item;
}

template <typename T>
T value_of(Placed<T> item) {
  return item.value;
}

/// An unsigned number that is ordered as the values are.
template <typename T>
std::uint64_t order_key(T value) {
  constexpr std::uint64_t k_sign = std::uint64_t{1} << 63;
  if constexpr (std::is_floating_point_v<T>) {
    const auto bits = std::bit_cast<std::uint64_t>(static_cast<double>(value));
    const std::uint64_t negative = -(bits >> 63);
    return std::isnan(value) ? UINT64_MAX : (((bits & ~k_sign) ^ negative) - negative) ^ k_sign;
  } else {
    return static_cast<std::uint64_t>(value) ^ (std::is_signed_v<T> ? k_sign : 0);
  }
}

/// Sorts nearly sorted items while it copies; see `SortRoutines::settle`.
template <typename T>
void settle(const T* from, T* to, Index count, Index neighbourhood) {
  simd::sort_routines<T>().settle(from, to, count, neighbourhood);
}

template <typename T>
void settle(const Placed<T>* from, Placed<T>* to, Index count, Index /*neighbourhood*/) {
  for (Index i = 0; i < count; ++i) {
    const Placed<T> item = from[i];
    Index at = i;
    for (; at > 0 && item.value < to[at - 1].value; --at) to[at] = to[at - 1];
    to[at] = item;
  }
}

template <typename T>
std::pair<T, T> range_of(const T* values, Index count) {
  return simd::sort_routines<T>().range(values, count);
}

template <typename T>
std::pair<T, T> range_of(const Placed<T>* items, Index count) {
  T low = items[0].value;
  T high = low;
  for (Index i = 1; i < count; ++i) {
    low = std::min(low, items[i].value);
    high = std::max(high, items[i].value);
  }
  return {low, high};
}

/// Returns the size of the fullest bucket. `ends` comes back with the end of each.
template <typename Item, typename BucketOf>
Index deal(const Item* from, Item* to, Index count, std::span<Index> ends, BucketOf bucket_of) {
  std::fill(ends.begin(), ends.end(), 0);
  for (Index i = 0; i < count; ++i) ++ends[bucket_of(value_of(from[i]))];
  Index fullest = 0;
  Index start = 0;
  for (Index& end : ends) {
    fullest = std::max(fullest, end);
    start += std::exchange(end, start);
  }
  for (Index i = 0; i < count; ++i) to[ends[bucket_of(value_of(from[i]))]++] = from[i];
  return fullest;
}

/// Floats are usually spread more evenly by their values than by their bits. But only dealing by bits is sure to
/// make progress, so it takes over where the last deal left a large share together.
template <typename Item>
Index deal_evenly(const Item* from, Item* to, Index count, std::span<Index> ends, bool by_value) {
  using T = decltype(value_of(*from));
  T low;
  T high;
  std::tie(low, high) = range_of(from, count);
  if constexpr (std::is_floating_point_v<T>) {
    const double scale = static_cast<double>(ends.size() - 1) / (double{high} - low);
    if (by_value && std::isnormal(scale)) {
      return deal(from, to, count, ends, [=](double value) { return static_cast<Index>((value - low) * scale); });
    }
  }
  const std::uint64_t first = order_key(low);
  const int range_bits = static_cast<int>(std::bit_width(order_key(high) - first));
  const int shift = std::max(range_bits - std::countr_zero(ends.size()), 0);
  return deal(from, to, count, ends, [=](T value) { return (order_key(value) - first) >> shift; });
}

/// Sorts items without NaN in place. Each level of the recursion takes two bits from the count or three from the range.
template <typename Item>
void sort_items(Item* items, Item* spare, Index count, int threads, bool by_value = true) {
  if (count <= k_few_items) return settle(items, items, count, count);
  if (std::is_sorted(items, items + count, [](Item a, Item b) { return value_of(a) < value_of(b); })) return;
  const bool cached = count <= k_cached_items;
  // Vectors settle fuller buckets at less cost than insertion does.
  const auto wanted = static_cast<std::size_t>(std::is_arithmetic_v<Item> ? count / 3 : count);
  const Index buckets = cached ? static_cast<Index>(std::bit_ceil(wanted)) : k_buckets_beyond_cache;
  const Scratch<Index> ends(buckets);
  const Index fullest = deal_evenly(items, spare, count, {ends.data(), static_cast<std::size_t>(buckets)}, by_value);
  const auto finish = [&](Index first, Index last) {
    const Index begin = first == 0 ? 0 : ends[first - 1];
    for (Index bucket = first, start = begin; fullest > k_few_items && bucket < last; start = ends[bucket++]) {
      const Index size = ends[bucket] - start;
      if (size > k_few_items) sort_items(spare + start, items + start, size, threads, size <= count / 4);
    }
    settle(spare + begin, items + begin, ends[last - 1] - begin, std::min(fullest, k_few_items));
  };
  if (cached) return finish(0, buckets);
  constexpr Index k_group = 16;
  parallel_for(threads_for(threads, count, k_cached_items), buckets / k_group,
               [&](Index group) { finish(group * k_group, (group + 1) * k_group); });
}

/// Fills `items` with `item_at(0)` to `item_at(count - 1)`, sorted.
template <typename Item, typename ItemAt>
void sort_line(const ItemAt& item_at, Item* items, Item* spare, Index count, int threads) {
  Index numbers = 0;
  for (Index i = 0; i < count; ++i) {
    const Item item = item_at(i);
    if (std::isnan(value_of(item))) {
      spare[i - numbers] = item;
    } else {
      items[numbers++] = item;
    }
  }
  std::copy_n(spare, count - numbers, items + numbers);
  sort_items(items, spare, numbers, threads);
}

/// Calls `body(begin, end)` for groups of lines, each of which is a task that may be cancelled.
void for_each_group(Index lines, Index length, int threads, FunctionRef<void(Index, Index)> body) {
  if (length == 0) return;
  const Index group = divide_up(k_cached_items, length);
  parallel_for(threads_for(threads, lines * length, k_cached_items), divide_up(lines, group),
               [&](Index task) { body(task * group, std::min(lines, (task + 1) * group)); });
}

/// Where a line starts, in an array like `shape` whose lines have this length.
Index line_start(const AxisSplit& shape, Index line, Index length) {
  return shape.inner == 1 ? line * length : line / shape.inner * length * shape.inner + line % shape.inner;
}

/// Keeps the candidates for the top of one line. Whenever they fill their room, the best of them set the bar.
template <bool Largest, typename T>
void select_top(const T* values, Index step, Index length, Index count, Placed<std::uint64_t>* kept, Index room) {
  const auto candidate = [&](Index i) {
    const std::uint64_t key = order_key(values[i * step]);
    return Placed<std::uint64_t>{Largest ? ~key : key, i};
  };
  Index next = 0;
  for (; next < room; ++next) kept[next] = candidate(next);
  sort_items(kept, kept + room, room, 1);
  while (next < length) {
    const T bar = values[kept[count - 1].position * step];
    Index filled = count;
    for (; next < length; ++next) {
      // A NaN on either side makes a candidate, and is judged by its key.
      if (Largest ? values[next * step] <= bar : values[next * step] >= bar) [[likely]]
        continue;
      if (filled == room) break;
      kept[filled++] = candidate(next);
    }
    sort_items(kept, kept + room, filled, 1);
  }
}

/// So many positions in an even table are computed in vectors, before any doubtful ones are looked at.
constexpr Index k_search_piece = 256;
/// A search waits for each probe, so several run side by side.
constexpr Index k_searches = 8;

/// Bisects without branches. It probes the places that the usual bisection does, so it agrees with that one even
/// where the array is not sorted.
template <typename KeyAt>
void bisect(const KeyAt& key_at, Index length, const std::uint64_t* keys, bool right, Index* positions) {
  std::array<Index, k_searches> low{};
  std::array<Index, k_searches> high;
  high.fill(length);
  for (Index rest = length; rest > 0; rest /= 2) {
    for (Index i = 0; i < k_searches; ++i) {
      const Index middle = (low[i] + high[i]) >> 1;
      const std::uint64_t probe = key_at(std::min(middle, length - 1));
      const Index above = -static_cast<Index>((right ? probe <= keys[i] : probe < keys[i]) & (low[i] < high[i]));
      low[i] += (middle + 1 - low[i]) & above;
      high[i] = middle + ((high[i] - middle) & above);
    }
  }
  std::copy(low.begin(), low.end(), positions);
}

/// A table that rises about evenly, such as the edges of a histogram. A value's size then tells nearly where it
/// belongs.
template <typename T>
class EvenTable {
 public:
  EvenTable(const T* sorted, Index stride, Index length) : sorted_(sorted), stride_(stride), length_(length) {}

  /// False, having done nothing, if the table is not even.
  bool try_search(std::span<const T> values, bool right, Index* positions, int threads) {
    if (!measure()) return false;
    threads = threads_for(threads, std::ssize(values), k_elements_per_thread);
    parallel_ranges(threads, std::ssize(values), k_searches, [&](Index begin, Index end) {
      right ? search<true>(values.data(), begin, end, positions) : search<false>(values.data(), begin, end, positions);
    });
    return true;
  }

  /// Whether the table is even. It must come before `search`.
  bool measure() {
    if (length_ < 2) return false;
    first_ = static_cast<double>(at(0));
    scale_ = static_cast<double>(length_ - 1) / (static_cast<double>(at(length_ - 1)) - first_);
    for (Index i = 1; i < length_; ++i) {
      const double error = std::abs(place_of(at(i)) - static_cast<double>(i));
      if (!(at(i - 1) < at(i) && error < 1)) return false;
      safe_distance_ = std::min(safe_distance_, 0.5 - error - 0x1p-40);
    }
    return true;
  }

  template <bool Right>
  void search(const T* values, Index begin, Index end, Index* positions) const {
    if constexpr (std::is_floating_point_v<T>) {
      const simd::EvenSteps steps{first_, scale_, static_cast<double>(length_ - 1), safe_distance_};
      const auto place = std::get<sizeof(T) / sizeof(double)>(
          std::pair(simd::array_routines().place_floats, simd::array_routines().place_doubles));
      for (; begin < end; begin += k_search_piece) {
        const Index count = std::min(k_search_piece, end - begin);
        if (!place(steps, values + begin, count, positions + begin))
          search_singly<Right>(values, begin, begin + count, positions);
      }
    } else {
      search_singly<Right>(values, begin, end, positions);
    }
  }

 private:
  /// Of floats, it does only those whose position is still 0.
  template <bool Right>
  void search_singly(const T* values, Index begin, Index end, Index* positions) const {
    const EvenTable table = *this;
    const auto last_place = static_cast<double>(length_ - 1);
    const T lowest = at(0);
    const T highest = at(length_ - 1);
    const auto precedes = [](T entry, T value) { return Right ? entry <= value : entry < value; };
    const auto follows = [](T entry, T value) { return Right ? entry > value : entry >= value; };
    for (Index i = begin; i < end; ++i) {
      if (std::is_floating_point_v<T> && positions[i] != 0) continue;
      const T value = values[i];
      if (const double place = table.place_of(value); place > 0 && place < last_place) [[likely]] {
        const auto whole = static_cast<Index>(place);
        positions[i] = whole + 1;
        if (std::abs(place - static_cast<double>(whole) - 0.5) < table.safe_distance_) [[likely]]
          continue;
      }
      // A NaN belongs at the end.
      if (!precedes(lowest, value) || !follows(highest, value)) [[unlikely]] {
        positions[i] = follows(lowest, value) ? 0 : table.length_;
        continue;
      }
      Index position = std::min(static_cast<Index>(table.place_of(value)) + 1, table.length_ - 1);
      while (precedes(table.at(position), value)) [[unlikely]]
        ++position;
      while (follows(table.at(position - 1), value)) [[unlikely]]
        --position;
      positions[i] = position;
    }
  }

  T at(Index i) const { return sorted_[i * stride_]; }
  double place_of(T value) const { return (static_cast<double>(value) - first_) * scale_; }

  const T* sorted_;
  Index stride_;
  Index length_;
  double first_ = 0;
  double scale_ = 0;
  /// A place that is this near to the middle between two whole numbers lies between the entries with those numbers.
  double safe_distance_ = 0.5;
};

}  // namespace

template <typename T>
void Ordering<T>::sort(const AxisSplit& shape, const T* input, T* output, int threads) {
  const Index length = shape.length;
  const Index step = shape.inner;
  for_each_group(shape.outer * step, length, threads, [&](Index begin, Index end) {
    const Scratch<T> spare(length);
    const Scratch<T> gathered(step == 1 ? 0 : length);
    for (Index line = begin; line < end; ++line) {
      const Index start = line_start(shape, line, length);
      T* items = step == 1 ? output + start : gathered.data();
      sort_line([=](Index i) { return input[start + i * step]; }, items, spare.data(), length, threads);
      for (Index i = 0; step != 1 && i < length; ++i) output[start + i * step] = items[i];
    }
  });
}

template <typename T>
void Ordering<T>::argsort(const AxisSplit& shape, const T* input, Index* positions, int threads) {
  const Index length = shape.length;
  const Index step = shape.inner;
  for_each_group(shape.outer * step, length, threads, [&](Index begin, Index end) {
    const Scratch<Placed<T>> items(2 * length);
    for (Index line = begin; line < end; ++line) {
      const Index start = line_start(shape, line, length);
      const auto item_at = [=](Index i) { return Placed<T>{input[start + i * step], i}; };
      sort_line(item_at, items.data(), items.data() + length, length, threads);
      for (Index i = 0; i < length; ++i) positions[start + i * step] = items[i].position;
    }
  });
}

template <typename T>
void Ordering<T>::top_positions(const AxisSplit& shape, const T* input, Index count, bool largest, Index* positions,
                                int threads) {
  if (count == 0) return;
  const Index room = std::min(shape.length, 2 * count + k_few_items / 2);
  for_each_group(shape.outer * shape.inner, shape.length, threads, [&](Index begin, Index end) {
    const auto select = largest ? select_top<true, T> : select_top<false, T>;
    const Scratch<Placed<std::uint64_t>> kept(2 * room);
    for (Index line = begin; line < end; ++line) {
      select(input + line_start(shape, line, shape.length), shape.inner, shape.length, count, kept.data(), room);
      Index* top = positions + line_start(shape, line, count);
      for (Index i = 0; i < count; ++i) top[i * shape.inner] = kept[i].position;
    }
  });
}

template <typename T>
void Ordering<T>::search_sorted(const T* sorted, Index stride, Index length, std::span<const T> values, bool right,
                                Index* positions, int threads) {
  const Index count = std::ssize(values);
  if (length <= count && EvenTable<T>(sorted, stride, length).try_search(values, right, positions, threads)) return;
  // Many searches pay for making each key once.
  const bool tabulated = length <= k_searches * count;
  const Scratch<std::uint64_t> table(tabulated ? length : 0);
  for (Index i = 0; tabulated && i < length; ++i) table[i] = order_key(sorted[i * stride]);
  for_each_group(divide_up(count, k_searches), k_searches, threads, [&](Index begin, Index end) {
    for (Index first = begin * k_searches; first < end * k_searches; first += k_searches) {
      const Index size = std::min(k_searches, count - first);
      std::array<std::uint64_t, k_searches> keys{};
      std::array<Index, k_searches> found;
      for (Index i = 0; i < size; ++i) keys[i] = order_key(values[first + i]);
      if (tabulated) {
        bisect([all = table.data()](Index i) { return all[i]; }, length, keys.data(), right, found.data());
      } else {
        bisect([=](Index i) { return order_key(sorted[i * stride]); }, length, keys.data(), right, found.data());
      }
      std::copy_n(found.begin(), size, positions + first);
    }
  });
}

template <typename T>
void Ordering<T>::search_in_pieces(const T* sorted, Index stride, Index length, std::span<const T> values, bool right,
                                   FunctionRef<void(Index, std::span<const Index>)> use) {
  EvenTable<T> table(sorted, stride, length);
  const bool is_even = length <= std::ssize(values) && table.measure();
  std::array<Index, k_search_piece> positions;
  for (Index first = 0; first < std::ssize(values); first += k_search_piece) {
    poll_within_task();
    const Index count = std::min(k_search_piece, std::ssize(values) - first);
    if (!is_even) {
      search_sorted(sorted, stride, length, values.subspan(first, count), right, positions.data(), 1);
    } else if (right) {
      table.template search<true>(&values[first], 0, count, positions.data());
    } else {
      table.template search<false>(&values[first], 0, count, positions.data());
    }
    use(first, std::span(positions).first(count));
  }
}

template struct Ordering<float>;
template struct Ordering<double>;
template struct Ordering<std::int32_t>;
template struct Ordering<std::int64_t>;
template struct Ordering<std::uint64_t>;

}  // namespace graft::cpu
