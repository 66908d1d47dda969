def main(x, y, n):
    while n > 0:
        if n == 1:
            print(x)
        x += x * (y + 1.0)
        n -= 1
