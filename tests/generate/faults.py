"""Tasks that misbehave on one job. Run as a script, it is the nasnoise command with such a task."""

import os
import signal
import sys
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Faulty:
    task: object
    fault: str
    job: tuple

    def __call__(self, job):
        if job == self.job:
            if self.fault == "raise":
                raise RuntimeError("the engine tripped")
            if self.fault == "crash":
                os.kill(os.getpid(), signal.SIGKILL)
            if self.fault == "exit":
                os._exit(3)
            Path(os.environ["HANG_MARK"]).touch()
            time.sleep(120)
        return self.task(job)


def report_process(job):
    print("chatter")
    return (
        os.getpid(),
        os.environ["OMP_NUM_THREADS"],
        sorted({"pandas", "torch"} & set(sys.modules)),
    )


def sabotaged_run(run, fault, position):
    """`WorkerPool.run`, with a fault in the job at this position."""

    def sabotaged(pool, jobs):
        pool._task = Faulty(pool._task, fault, jobs[position])
        return run(pool, jobs)

    return sabotaged


if __name__ == "__main__":
    import faults  # So that workers can find the class.

    from nasnoise_bench.cli.app import main
    from nasnoise_bench.generate.pool import WorkerPool

    WorkerPool.run = faults.sabotaged_run(WorkerPool.run, "hang", int(sys.argv[1]))
    main(sys.argv[2:])
