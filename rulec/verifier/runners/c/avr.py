"""Cross-compile a header for an AVR, and run it in simavr.

The chip has little RAM, so rows travel in the flash that the program leaves free, as many times as it takes.
"""

import re
import shutil
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rulec.verifier.runners import Failed, Job, Outcome, execute
from rulec.verifier.runners.c.harness import OUTPUTS, SOURCE, prepare
from rulec.verifier.runners.c.images import Image, costs, link
from rulec.verifier.runners.c.toolchain import absent, find_compiler, require_modules

SECONDS = 20
RETURN_CYCLES = 4
NEAR = 0x10000  # the flash that a 16-bit pointer reaches
LINE = np.dtype([("answers", "<i4", OUTPUTS), ("cycles", "<u2"), ("stack", "<u2")])
AS_HEX = bytes.maketrans(b"abcdefghijklmnop", b"0123456789abcdef")


def run(job: Job) -> Outcome:
    compiler, cpu = find_compiler(job.profile, job.folder), job.profile.settings["cpu"]
    if not shutil.which("simavr"):
        raise absent("simavr was not found", job.profile)
    require_modules("elftools")
    compiler = replace(compiler, command=(*compiler.command, f"-mmcu={cpu}"))
    harness = prepare(job, "c/avr.c.j2", texts=False)  # strings would lie in RAM
    program = _flash(
        Image.read(
            compiler.build("harness.elf", "-std=gnu99", "-ffunction-sections", "-Wl,--gc-sections", SOURCE)
        )
    )

    flash = min(job.profile.settings["flash_bytes"], NEAR)
    batch = min((flash - len(program) - 2) // harness.rows.shape[1], 10**6 // (100 + job.rules.size) + 1)
    if batch < 1:
        raise Failed(
            f"the header and its test need {len(program):,} bytes of flash, but the {cpu} has {flash:,}"
        )
    lines = []
    for start in range(0, max(len(harness.rows), 1), batch):
        rows = harness.rows[start : start + batch]
        sent = _simulate(job, program + len(rows).to_bytes(2, "little") + rows.tobytes())
        if len(sent) != len(rows) + 1:
            raise Failed("the compiled header crashed or restarted the chip")
        harness.require_claims(int(sent["answers"][0, 0]))
        # The first line is of a function that only returns.
        sent["cycles"] -= sent["cycles"][0] - RETURN_CYCLES
        lines.append(sent[1:])
    found = np.concatenate(lines)

    alone = link(compiler, "predict", "-std=gnu99", "-DPREDICT_ONLY", SOURCE)
    cycles = [found["cycles"][part].tolist() for part in job.parts]
    figures = costs(alone.flash_bytes, int(found["stack"].max(initial=0)), "cycles", cycles)
    return harness.outcome(found["answers"].tobytes(), f"{compiler.version}; {cpu} in simavr", figures)


def _flash(image: Image) -> bytes:
    """The flash up to the end of the program."""
    memory = bytearray(image.symbols["__data_load_end"][0])
    for address, data in image.segments:
        if address < len(memory):
            memory[address : address + len(data)] = data
    return bytes(memory)


def _simulate(job: Job, flash: bytes) -> np.ndarray:
    """The lines that the chip sends."""
    (job.folder / "flash.hex").write_text("".join(_intel_hex(flash)))
    command = ["simavr", "-m", job.profile.settings["cpu"], "-f", "16000000", "flash.hex"]
    done = execute(command, "the compiled header, in simavr,", folder=job.folder, seconds=SECONDS)
    sent = re.findall(b":([a-p]{%d})" % (2 * LINE.itemsize), done.stdout + done.stderr)
    return np.frombuffer(bytearray.fromhex(b"".join(sent).translate(AS_HEX).decode()), LINE)


def _intel_hex(flash: bytes) -> Iterator[str]:
    for address in range(0, len(flash), 32):
        data = flash[address : address + 32]
        record = bytes([len(data), *address.to_bytes(2, "big"), 0, *data])
        yield f":{record.hex().upper()}{-sum(record) % 256:02X}\n"
    yield ":00000001FF\n"
