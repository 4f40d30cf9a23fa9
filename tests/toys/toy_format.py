"""A format in which NAME.tip holds one line on when it applies, and then the guidance."""

from ways_runtime.library.reader import Reader
from ways_runtime.library.way import Way


class Tips(Reader):
    def watches(self, name):
        return name.endswith(".tip")

    could_be_way = watches

    def read(self, root, files, problems):
        ways = []
        for path in (path for name, path in files.items() if self.watches(name)):
            when, body = path.read_text().split("\n", 1)
            ways.append(Way(f"t/{path.stem}", root, path.name, when, path.stem, body))
        return ways
