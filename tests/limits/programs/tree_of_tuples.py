def main(n):
    trees = [(weight, None, None) for weight in range(n)]
    while len(trees) > 1:
        trees.sort(key=lambda tree: -tree[0])
        left, right = trees.pop(), trees.pop()
        trees.append((left[0] + right[0], left, right))
    return trees[0][0]
