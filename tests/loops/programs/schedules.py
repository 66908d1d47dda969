"""One loop for each kind of dependence and schedule. Its comment has words that must be in its remark."""

import math

import numpy as np


def dependences(a, b, m, n):
    for i in range(n):  # independent
        a[i] = a[i] + b[i + 1]
    for i in range(1, n):  # written on line 12 may be read on line 12
        a[i] = a[i - 1]
    for i in range(n):  # written on line 14 may be read on line 14
        b[i] = b[i + 2]
    for i in range(n):  # independent
        a[2 * i] = a[2 * i + 1]
    for i in range(1, n, 2):  # independent
        a[i] = a[i - 1] + a[i + 1]
    for i in range(n):  # independent
        m[i, 0] = m[i + 1, 1]
    for i in range(n):  # written on line 22 may be read on line 22
        b[0] = b[0] + a[i]
    for i in range(n):  # written on line 24 may be written on line 24
        a[int(b[i]) % 3] = 1.0
    for i in range(n):  # written on line 27 may be written on line 27
        for j in range(n):  # independent
            a[i + j] = b[j]
    for i in range(n):  # independent; threads
        for j in range(n):  # vectors
            a[i * n + j] = b[j]
    for k in range(n):  # in order
        for i in range(k + 1, n):  # independent; threads
            for j in range(k + 1, n):  # vectors
                m[i, j] -= m[i, k] * m[k, j]
    for i in range(n):  # may end early on line 36
        if a[i] > 0:
            break
        a[i] = 1
    for i in range(n):  # operation 'print
        print(a[i])


def schedules(a, b, m, n):
    for j in range(n):  # vectors; it trades places with its inner loop
        for i in range(1, n):  # in order
            m[i, j] += m[i - 1, j]
    for i in range(n):  # vectors
        for j in range(n):  # stay in registers
            a[i] += math.exp(b[i] - b[j])
    for i in range(n):  # the one that writes what the others read runs alone
        for j in range(n):  # vectors
            m[i, j] = min(m[i, j], m[i, 2] + m[2, j])
    for i in range(n):  # independent; threads
        row = np.zeros(n)
        for j in range(1, n):  # in order
            row[j] = row[j - 1] + m[i, j]
        a[i] = row[-1]
    rows = m.copy()
    for i in range(n):  # a product of matrices stands in for it if there is enough work; its turns are independent
        for j in range(n):  # a transposed copy
            for k in range(n):  # in order
                m[i, j] += rows[i, k] * rows[j, k]
    for i in range(n):  # independent; threads
        a[i] = paths(i, n)
    print(a[0])
    for i in range(n):  # 2 loops in one
        m[i, 0] = a[i]
    for i in range(n):  # independent
        m[i, 1] = m[i, 0] + a[i]
    total = 0.0
    for i in range(n):  # updated afterwards, in order
        total += math.sin(a[i])
    for i in range(n):  # a variable that the turn before it has set
        total += a[i]
    for i in range(n):  # a variable that the turn before it has set
        total = a[i] = total + math.sin(a[i])
    return total


def paths(x, y):
    return 1.0 if x == 0 or y == 0 else paths(x - 1, y) + paths(x, y - 1)


def main(n):
    a, b, m = np.ones(n * n), np.ones(n * n), np.ones((n + 1, n))
    dependences(a, b, m, n)
    return schedules(a, b, m, n), a, b, m
