"""The version of the language that graft follows."""

python_version = lambda: "3.11.0"
python_version_tuple = lambda: ("3", "11", "0")
system = lambda: "Linux"
