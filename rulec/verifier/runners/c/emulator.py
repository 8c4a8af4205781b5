"""Cross-compile a header for Arm Cortex-M or RV32, and run it in unicorn."""

import numpy as np

from rulec.verifier.runners import Job, Outcome
from rulec.verifier.runners.c.harness import OUTPUTS, SOURCE, prepare
from rulec.verifier.runners.c.images import costs, link
from rulec.verifier.runners.c.toolchain import find_compiler, require_modules

METERED_ROWS = 2_000  # of each table, evenly spread: counting calls Python for every instruction
METERED_COMPARISONS = 100_000  # fewer rows of a long list


def run(job: Job) -> Outcome:
    compiler = find_compiler(job.profile, job.folder)
    require_modules("unicorn", "elftools")
    from unicorn import __version__

    from rulec.verifier.runners.c.chip import BUFFER, BUFFER_BYTES, Chip, meter

    harness, cpu = prepare(job, "c/emulator.c.j2"), job.profile.settings.get("cpu", "")
    image = link(compiler, "run", SOURCE)
    chip, width = Chip(image, cpu), harness.rows.shape[1]
    limit = 10_000 + 1_000 * job.rules.size + 100 * width  # far more instructions than one row can need

    output, results = bytearray(), BUFFER + BUFFER_BYTES // 2
    batch = min(256, BUFFER_BYTES // 2 // width)
    for start in range(0, len(harness.rows), batch):
        rows = harness.rows[start : start + batch]
        chip.core.mem_write(BUFFER, rows.tobytes())
        chip.call("run", BUFFER, len(rows), results, limit=limit * len(rows))
        output += chip.read(results, 4 * OUTPUTS * len(rows))
    harness.require_claims(chip.call("run", BUFFER, 0, results, limit=10**9))

    def struct(row: np.ndarray) -> bytes:
        chip.core.mem_write(BUFFER, row.tobytes())
        chip.call("run", BUFFER, 1, results, limit=limit)
        return chip.read(*image.symbols["input"])

    alone = link(compiler, "predict", "-DPREDICT_ONLY", SOURCE)
    wanted = min(METERED_ROWS, METERED_COMPARISONS // (job.rules.size + 1) + 1)
    samples = (rows[:: len(rows) // wanted + 1] for rows in (harness.rows[part] for part in job.parts))
    readings = [meter(alone, cpu, "predict", map(struct, rows), limit) for rows in samples]
    stack = max(reading.stack_bytes for reading in readings)
    figures = costs(alone.flash_bytes, stack, "instructions", [reading.instructions for reading in readings])
    return harness.outcome(bytes(output), f"{compiler.version}; {cpu} in unicorn {__version__}", figures)
