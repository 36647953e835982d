"""Writes and rotates feed.jsonl as a program and logrotate would."""

import shutil


class Log:
    def __init__(self, folder):
        self.path = folder / "feed.jsonl"

    def rotated(self, number):
        return self.path.with_name(f"feed.jsonl.{number}")

    def append(self, data, rotated=0):
        with (self.rotated(rotated) if rotated else self.path).open("ab") as file:
            file.write(data)

    def rename(self):
        self._make_room()
        self.path.rename(self.rotated(1))
        self.path.touch()

    def copy_and_truncate(self):
        self._make_room()
        shutil.copyfile(self.path, self.rotated(1))
        self.path.write_bytes(b"")

    def _make_room(self):
        numbers = [path.suffix[1:] for path in self.path.parent.glob("feed.jsonl.*")]
        for number in sorted(map(int, filter(str.isdigit, numbers)), reverse=True):
            self.rotated(number).rename(self.rotated(number + 1))
