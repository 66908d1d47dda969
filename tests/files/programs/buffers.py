"""What a second reader sees of a file that is still being written."""

import os


def forget_to_close(text):
    file = open("dropped", "w")
    file.write(text)


def main():
    with open("held", "w") as file:
        file.write("first\n")
        print(repr(open("held").read()), os.path.getsize("held"))
        print("second", file=file, flush=True)
        file.write("third\n")
        print(repr(open("held").read()))
    with open("lines", "w", buffering=1) as lines, open("raw", "wb", buffering=0) as raw:
        lines.write("whole\n")
        lines.write("part")
        raw.write(b"at once")
        print(repr(open("lines").read()), open("raw").read())
    with open("both", "a") as outer, open("both", "a") as inner:
        outer.write("outer")
        inner.write("inner")
    open("brief", "w").write("temporary")
    forget_to_close("local")
    early = open("late", "w")
    early.write("closed in time")
    reader = open("late")
    early.close()
    print(open("brief").read(), open("dropped").read(), open("both").read(), reader.read())
