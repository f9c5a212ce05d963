"""Units of measurement that can be converted into one another."""

from typing import NamedTuple


class Unit(NamedTuple):
    symbol: str
    quantity: str
    size: float


_SPELLINGS = {
    Unit("ns", "time", 1e-9): "ns nsec nanoseconds ns/op",
    Unit("µs", "time", 1e-6): "µs μs us usec microseconds us/op",
    Unit("ms", "time", 1e-3): "ms msec millisecond milliseconds ms/op",
    Unit("s", "time", 1): "s sec secs second seconds s/op",
    Unit("min", "time", 60): "min mins minute minutes",
    Unit("h", "time", 3600): "h hr hour hours",
    Unit("bytes", "memory", 1): "byte bytes",
    Unit("kB", "memory", 1e3): "kb",
    Unit("MB", "memory", 1e6): "mb",
    Unit("GB", "memory", 1e9): "gb",
    Unit("KiB", "memory", 2**10): "kib",
    Unit("MiB", "memory", 2**20): "mib",
    Unit("GiB", "memory", 2**30): "gib",
    Unit("%", "share", 1): "% percent",
    Unit("dB", "level", 1): "db",
    Unit("×", "ratio", 1): "× x",
}
UNITS = {spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in spellings.split()}
"""By their spellings in lower case."""
