import sys

from derive.commands import console

if __name__ == "__main__":
    sys.exit(console())
