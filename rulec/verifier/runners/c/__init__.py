"""Runners for C headers. `host`, `emulator` and `avr` share a harness and differ in how they execute it."""
