"""Recursive functions make, split and return lists: each level's lists share one copy of the function."""
# case: v=i64(0), n=0
# case: v=i64(9, hi=50), n=3
# types: v=i64[?]; n=int


def merge(left, right):
    out = []
    i = j = 0
    while i < len(left) and j < len(right):
        if left[i] <= right[j]:
            out.append(left[i])
            i += 1
        else:
            out.append(right[j])
            j += 1
    return out + left[i:] + right[j:]


def merge_sort(items):
    if len(items) <= 1:
        return items
    middle = len(items) // 2
    return merge(merge_sort(items[:middle]), merge_sort(items[middle:]))


def quick_sort(items):
    if not items:
        return []
    pivot, rest = items[0], items[1:]
    return quick_sort([x for x in rest if x < pivot]) + [pivot] + quick_sort([x for x in rest if x >= pivot])


def permutations(chosen, left):
    if len(left) == 0:
        return [chosen]
    found = []
    for i in range(len(left)):
        found.extend(permutations(chosen + [left[i]], left[:i] + left[i + 1 :]))
    return found


def subsets(n):
    if n == 0:
        return [[]]
    smaller = subsets(n - 1)
    return smaller + [s + [n] for s in smaller]


def main(v, n):
    items = [int(x) for x in v]
    print(merge_sort(items), quick_sort(items), merge_sort([3, 1, 2]), quick_sort([2.5, -1.0, n * 1.0]))
    print(permutations([], list(range(n))), permutations([], [1, 2]))
    print(subsets(n), subsets(2))
    return len(items)
