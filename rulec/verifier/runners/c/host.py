"""Compile a header for this computer and run it as a program of its own."""

from rulec.verifier.runners import Job, Outcome, execute
from rulec.verifier.runners.c.harness import SOURCE, prepare
from rulec.verifier.runners.c.toolchain import find_compiler


def run(job: Job) -> Outcome:
    compiler = find_compiler(job.profile, job.folder)
    harness = prepare(job, "c/host.c.j2")
    program = compiler.build("harness.exe", SOURCE)
    seconds = 10 + len(harness.rows) * (100 + job.rules.size) / 1e7
    output = execute(
        [program], "the compiled header", folder=job.folder, seconds=seconds, stdin=harness.rows.tobytes()
    ).stdout
    outcome = harness.outcome(output[4:], compiler.version)
    harness.require_claims(int.from_bytes(output[:4], "little"))
    return outcome
