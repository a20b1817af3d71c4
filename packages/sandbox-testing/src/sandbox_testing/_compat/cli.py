"""The `sandbox-compat` command."""

import argparse
import asyncio
from collections.abc import Sequence
import os
from pathlib import Path
import shutil
import signal
import sys

from .baseline import Baseline, read_baseline, regressions
from .comparing import Comparison
from .errors import CompatError
from .reports import REPORTS, summary, write_reports
from .runner import Runner
from .suites import Suite, find_suites
from .text import printable, printable_lines

EXIT_WORSE = 1
EXIT_ERROR = 2
EXIT_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Compare the suites, and return the exit code."""
    own = list(sys.argv[1:] if argv is None else argv)
    split = own.index("--") if "--" in own else len(own)
    arguments = _parser().parse_intermixed_args(own[:split])
    try:
        return _run(arguments, own[split + 1 :])
    except (CompatError, OSError) as err:
        _show(f"sandbox-compat: {err}")
        return EXIT_ERROR
    except KeyboardInterrupt, asyncio.CancelledError:
        _show("sandbox-compat: interrupted")
        return EXIT_INTERRUPTED


def _run(arguments: argparse.Namespace, pytest_arguments: list[str]) -> int:
    output: Path = arguments.output
    suites = find_suites(arguments.targets, arguments.core)
    baseline = _baseline(arguments.baseline, output, suites)
    if (python := shutil.which(arguments.python)) is None:
        raise CompatError(f"{arguments.python} is not a program that can be run")
    runner = Runner(
        # Not resolved: a virtual environment's interpreter is a link out of it.
        python=str(Path(python).absolute()),
        lane=arguments.lane,
        grants=arguments.grant,
        domains=arguments.domain,
        force=arguments.force,
        exclude=arguments.exclude,
        select=arguments.select,
        pytest_arguments=pytest_arguments,
        timeout=arguments.timeout,
        jobs=arguments.jobs,
        output=output,
        reuse_plain=arguments.reuse_plain,
        show=_show,
    )
    output.mkdir(parents=True, exist_ok=True)
    # An interrupted run must not leave an earlier run's figures to be taken for its.
    for name in REPORTS:
        (output / name).unlink(missing_ok=True)
    comparisons = asyncio.run(_until_terminated(runner, suites))
    write_reports(output, arguments.lane, comparisons)

    worse = [] if baseline is None else regressions(baseline, comparisons)
    worse += [
        f"{suite.name}: {suite.percent}% is under {arguments.fail_under:g}%"
        for suite in comparisons
        if suite.percent is not None and suite.percent < arguments.fail_under
    ]
    lines = [
        *(printable_lines(summary(suite)) for suite in comparisons),
        *(f"Worse: {printable(line)}" for line in worse),
        f"Reports are in {printable(str(output))}",
    ]
    sys.stdout.write("\n".join(lines) + "\n")
    if any(suite.error for suite in comparisons):
        return EXIT_ERROR
    return EXIT_WORSE if worse else 0


async def _until_terminated(runner: Runner, suites: list[Suite]) -> list[Comparison]:
    """Run, and take each pytest along when told to stop, as it hears no signal."""
    task = asyncio.create_task(runner.run(suites))
    for number in (signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    return await task


def _baseline(path: Path | None, output: Path, suites: list[Suite]) -> Baseline | None:
    if path is None:
        return None
    if path.resolve() in {(output / name).resolve() for name in REPORTS}:
        raise CompatError(f"This run would overwrite its baseline. Copy {path} first")
    baseline = read_baseline(path)
    if not any(suite.name in baseline for suite in suites):
        names = ", ".join(suite.name for suite in suites)
        raise CompatError(f"{path} has no results for {names}")
    return baseline


def _show(text: str) -> None:
    sys.stderr.write(f"{printable(text)}\n")


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _percentage(text: str) -> float:
    try:
        if 0 <= (number := float(text)) <= 100:
            return number
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to 100")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sandbox-compat",
        usage="%(prog)s [options] TARGET… [-- PYTEST_ARGUMENT…]",
        description="Run test suites plain and sandboxed, and compare each test.",
        epilog="Exits with 1 if the result is worse than --baseline or --fail-under"
        " allows, and with 2 if a suite has no figure.",
    )
    add = parser.add_argument
    add(
        "targets",
        nargs="+",
        metavar="TARGET",
        help="a custom integration's repository, or a domain in tests/components",
    )
    add("--core", type=Path, metavar="DIR", help="the checkout that has the domains")
    add("--python", default=sys.executable, help="the interpreter that runs pytest")
    add(
        "--lane",
        choices=("in-process", "subprocess"),
        default="in-process",
        help="where the sandbox runs (default: %(default)s)",
    )
    for option, metavar, text in (
        ("--grant", "KIND=VALUE", "give the integration this grant"),
        ("--domain", "DOMAIN", "sandbox this domain instead, whatever classify says"),
        ("--exclude", "GLOB", "run these tests plain in the sandboxed run too"),
        ("--select", "GLOB", "run only tests whose id matches or starts with this"),
    ):
        add(option, action="append", default=[], metavar=metavar, help=text)
    add("--force", action="store_true", help="--domain, for each target's own domain")
    add(
        "-j",
        "--jobs",
        type=_positive,
        default=os.process_cpu_count() or 1,
        metavar="N",
        help="how many tests run at once (default: one for each CPU)",
    )
    add(
        "--timeout",
        type=_positive,
        default=3600,
        metavar="SECONDS",
        help="the most that one run of a suite may take (default: %(default)s)",
    )
    add(
        "-o",
        "--output",
        type=Path,
        default=Path("sandbox-compat"),
        metavar="DIR",
        help="where the reports go (default: %(default)s)",
    )
    add(
        "--reuse-plain",
        type=Path,
        metavar="DIR",
        help="take the plain results from this output of an earlier run",
    )
    add(
        "--baseline",
        type=Path,
        metavar="FILE",
        help="fail on any fault that this earlier report.json does not have",
    )
    add(
        "--fail-under",
        type=_percentage,
        default=0,
        metavar="PERCENT",
        help="fail if a suite's figure is lower",
    )
    return parser
