"""Plays histories, shrinks those that fail, and spreads the work over processes."""

import multiprocessing
import os
import re
import resource
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

from model.failure import Failure
from model.generate import Generator
from model.steps import Game
from model.world import private_disks, short

# How a step can become simpler, while shrinking.
PLAINER = [(r"^kill \S+ ", ""), (" --adopt", ""), ("postinst |^watch ", "install "), ("prerm ", "uninstall ")]


@dataclass
class Played:
    steps: list[str]  # Those that fitted, up to the one that failed.
    failure: Failure | None
    seed: int | None = None


class Player:
    def __init__(self, top, binary):
        self.top, self.binary = top, os.path.abspath(binary)

    def play(self, history, say=None):
        """`history` is a seed or a list of steps. `say` gets a transcript, line by line."""
        seed = history if isinstance(history, int) else None
        game = Game(self.top, self.binary, lambda result: say and tell_result(result, say))
        steps = []
        try:
            for step in history if seed is None else Generator(seed, game).history():
                steps.append(step)
                if say:
                    say(step)
                if not game.take(step):
                    steps.pop()
                    if say:
                        say("    skipped")
        except Failure as failure:
            return Played(steps, failure.with_traceback(None), seed)
        except Exception as error:
            error.add_note("\n".join([f"The model test itself broke, in seed {seed}:", *steps]))
            raise
        finally:
            game.world.close()
        return Played(steps, None, seed)

    def shrink(self, played):
        """Drops steps, kills and flags for as long as the history fails in the same way."""
        while True:
            attempts = map(self.play, simpler_histories(played.steps))
            simpler = next((x for x in attempts if x.failure and x.failure.kind == played.failure.kind), None)
            if not simpler:
                return played
            played = Played(simpler.steps, simpler.failure, played.seed)


def simpler_histories(steps):
    for length in (4, 1, 2):
        for start in range(0, len(steps) - length, length if length > 2 else 1):
            yield steps[:start] + steps[start + length :]
    for index, step in enumerate(steps):
        for pattern, plainer in PLAINER:
            if (plain := re.sub(pattern, plainer, step)) != step:
                yield [*steps[:index], plain, *steps[index + 1 :]]


def tell_result(result, say):
    say("    killed" if result.killed else f"    exit {result.code}")
    for line in result.lines():
        if line["verdict"] not in ("ok", "unchanged", "recorded"):
            say(f"    {line['verdict']:10} {short(line['resolved'])}  {line['reason']}".rstrip())
    for line in result.stderr.splitlines():
        say(f"    {line}")


def transcript(player, history):
    lines = []
    played = player.play(history, lines.append)
    if played.failure:
        lines.append(f"FAILED: {played.failure.kind}: {played.failure.detail}")
    return played, "\n".join(lines)


def processor_time():
    """Of this process and all that it has waited for."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def play_seeds(player, seeds):
    """Returns the histories that failed, and the processor time that all of them took."""
    start = processor_time()
    failed = [played for played in map(player.play, seeds) if played.failure]
    return failed, processor_time() - start


def shrink_and_tell(player, played):
    shrunk = player.shrink(played)
    return shrunk, transcript(player, shrunk.steps)[1]


def in_own_namespaces(number, binary, function, *arguments):
    """On one processor hosthook starts no threads, so a kill finds it at the same place every time."""
    processors = sorted(os.sched_getaffinity(os.getppid()))
    os.sched_setaffinity(0, {processors[number % len(processors)]})
    with private_disks() as top:
        return function(Player(top, binary), *arguments)


def run_jobs(binary, jobs, function, argument_lists):
    """Calls `function(player, *arguments)` for each list, in other processes, and returns the results."""
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("fork")) as pool:
        futures = [
            pool.submit(in_own_namespaces, number, str(binary), function, *arguments)
            for number, arguments in enumerate(argument_lists, os.getpid())
        ]
        return [future.result() for future in futures]


@dataclass
class Summary:
    count: int
    processor_seconds: float
    failures: dict[str, list[Played]]  # By kind, with the shortest history first.

    def __str__(self):
        failed = sum(map(len, self.failures.values()))
        cost = 1000 * self.processor_seconds / max(self.count, 1)
        lines = [f"{failed} of {self.count} histories failed; each took {cost:.0f} ms of processor time"]
        for kind, played in self.failures.items():
            lines.append(
                f"{len(played):6}  {kind} (seeds {', '.join(str(each.seed) for each in played[:4])})"
            )
        return "\n".join(lines)


def explore(binary, seeds, jobs):
    shares = run_jobs(binary, jobs, play_seeds, [(seeds[job::jobs],) for job in range(jobs)])
    by_kind = {}
    for played in sorted((x for failed, _ in shares for x in failed), key=lambda x: (len(x.steps), x.seed)):
        by_kind.setdefault(played.failure.kind, []).append(played)
    commonest_first = dict(sorted(by_kind.items(), key=lambda item: -len(item[1])))
    return Summary(len(seeds), sum(seconds for _, seconds in shares), commonest_first)


def minimal_histories(binary, summary, jobs, examples=1):
    """A transcript of some shrunk histories of each kind of failure."""
    chosen = [(each,) for played in summary.failures.values() for each in played[:examples]]
    shrunk = run_jobs(binary, jobs, shrink_and_tell, chosen)
    return "\n\n".join(f"== Seed {played.seed}, shrunk\n{text}" for played, text in shrunk)
