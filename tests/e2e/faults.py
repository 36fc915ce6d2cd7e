"""Directs faults.c, which fails or holds up a daemon's allocations and disk writes."""

import ctypes
import errno
import mmap

import pytest
from harness import program


class Faults(ctypes.Structure):
    """The library's `controls`, in a file that both processes map. Start lodd with `env`."""

    _fields_ = tuple(
        (name, ctypes.c_int64)
        for name in (
            "allocation",
            "write",
            "lasting",
            "failure",
            "injected",
            "hold_syncs",
            "syncs_held",
            "writes_on_loop",
        )
    )

    @classmethod
    def create(cls, directory):
        library = program("lodd").parents[1] / "lib" / "libfaults.so"
        if not library.exists():
            pytest.skip("injecting faults needs a build without sanitizers")
        path = directory / "faults"
        path.write_bytes(bytes(ctypes.sizeof(cls)))
        with path.open("r+b") as file:
            faults = cls.from_buffer(mmap.mmap(file.fileno(), 0))
        faults.env = {
            "LD_PRELOAD": str(library),
            "LOD_FAULTS": str(path),
        }
        return faults

    def arm(self, kind, countdown, lasting=False, failure=errno.ENOSPC):
        """Fails the nth "allocation" or "write" from now and, if `lasting`, all after it."""
        self.injected = 0
        self.lasting = lasting
        self.failure = failure
        setattr(self, kind, countdown)

    def disarm(self):
        """Returns whether anything was failed."""
        self.allocation = self.write = self.hold_syncs = 0
        return self.injected > 0
