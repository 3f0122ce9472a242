"""The command line, and the order of a run."""

import argparse
import os
import re
import secrets
import shlex
import shutil
import signal
import subprocess
import sys
import traceback
from enum import IntEnum
from pathlib import Path

from live_check import cleanup, estimate
from live_check.account import AWS_ERRORS, Account
from live_check.destroy import Destroy
from live_check.leftovers import Maker, Network
from live_check.probes import Probes
from live_check.report import Report
from live_check.run import Failure, Refusal, Run, say
from live_check.terraform import Terraform
from live_check.workloads import Workloads


class Exit(IntEnum):
    DONE = 0
    FAILED = 1
    REFUSED = 2
    SOMETHING_IS_LEFT = 3


def main() -> int:
    options = _parser().parse_args()
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # One that is ignored, as under nohup, stays so.
        if signal.getsignal(stop) != signal.SIG_IGN:
            signal.signal(stop, signal.default_int_handler)
    try:
        return _clean_up_earlier_run(options) if options.clean_up else _new_run(options)
    except Refusal as refusal:
        print(f"live: {refusal}. Nothing was changed.", file=sys.stderr)
        return Exit.REFUSED


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description="Checks unmoor against a live AWS account. See docs/live.md.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--account-id", required=True, type=_account_id, metavar="ID", help="refuse any other")
    add("--region", help="default: AWS_REGION, or AWS_DEFAULT_REGION")
    add("--fargate", action="store_true", help="also run a pod on Fargate")
    add("--auto-mode", action="store_true", help="also run a pod, an ALB and an NLB on Auto Mode")
    add("--yes", action="store_true", help="do not ask first")
    add("--folder", type=Path, metavar="DIR", help="a new folder for the state, logs and report")
    add("--clean-up", type=Path, metavar="DIR", help="only delete what that folder's run made")
    add("--terraform", default="terraform", metavar="PROGRAM", help="such as tofu")
    add("--endpoint-url", type=_url, metavar="URL", help="send every AWS call there")
    return parser


def _account_id(text: str) -> str:
    if not re.fullmatch(r"[0-9]{12}", text):
        raise argparse.ArgumentTypeError("an account ID has 12 digits")
    return text


def _url(text: str) -> str:
    # An empty one, from an unset shell variable, would mean the real AWS.
    if not re.fullmatch(r"https?://\S+", text):
        raise argparse.ArgumentTypeError("a URL starts with http:// or https://")
    return text


def _new_run(options: argparse.Namespace) -> Exit:
    region = options.region or os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")
    if not region:
        raise Refusal("no region is set; give --region")
    run_id = secrets.token_hex(5)
    run = Run(
        folder=(options.folder or Path(f"unmoor-live-{run_id}")).resolve(),
        id=run_id,
        account_id=options.account_id,
        region=region,
        endpoint_url=options.endpoint_url or os.environ.get("AWS_ENDPOINT_URL"),
        fargate=options.fargate,
        auto_mode=options.auto_mode,
    )
    # It may hold the only record of what an earlier run left.
    if run.folder.exists():
        raise Refusal(f"{run.folder} exists; name a new folder, or give it to --clean-up")
    account, terraform = _connect(run, options.terraform)
    version = subprocess.run(["unmoor", "--version"], capture_output=True, text=True).stdout
    say(estimate.describe(run))
    if not options.yes:
        _ask()
    try:
        run.folder.mkdir(parents=True, mode=0o700)
        run.lock()
        run.save()
        terraform.prepare()
    except (Failure, OSError, KeyboardInterrupt) as error:
        raise Refusal(str(error) or "interrupted") from error

    report = Report(run, version.strip())
    finished = False
    try:
        _check(account, run, terraform, report)
        finished = True
    except KeyboardInterrupt:
        say("Interrupted.")
    except (Failure, *AWS_ERRORS) as error:
        say(f"The check stopped: {error}")
    except Exception:
        # Raised further, it would exit 1, which says that nothing is left.
        say(f"The check stopped on a fault of its own:\n{traceback.format_exc()}")
    finally:
        is_clean = _clean_up(account, run, terraform, options.terraform)
        (run.folder / "report.md").write_text(report.markdown())
        say(f"The report is {run.folder / 'report.md'}. It holds no account ID and no names.")
    if not is_clean:
        return Exit.SOMETHING_IS_LEFT
    return Exit.DONE if finished and not report.has_failures else Exit.FAILED


def _clean_up_earlier_run(options: argparse.Namespace) -> Exit:
    run = Run.load(options.clean_up.resolve())
    if run.account_id != options.account_id:
        raise Refusal(f"that run was in account {run.account_id}, not {options.account_id}")
    if options.endpoint_url not in (None, run.endpoint_url):
        raise Refusal(f"that run was at {run.endpoint_url or 'AWS'}, not {options.endpoint_url}")
    run.lock()
    account, terraform = _connect(run, options.terraform)
    is_clean = _clean_up(account, run, terraform, options.terraform)
    return Exit.DONE if is_clean else Exit.SOMETHING_IS_LEFT


def _connect(run: Run, program: str) -> tuple[Account, Terraform]:
    for needed in (program, "unmoor"):
        if not shutil.which(needed):
            raise Refusal(f"{needed} is not on PATH")
    _isolate_environment(run)
    return Account(run), Terraform(run, program)


def _isolate_environment(run: Run) -> None:
    """Drops the settings that were meant for the user's own stacks.

    With another stack's TF_DATA_DIR, or a -state in TF_CLI_ARGS, the destroy would be of that one.
    """
    foreign = ("UNMOOR_", "TF_DATA_DIR", "TF_WORKSPACE", "TF_CLI_ARGS", "AWS_ENDPOINT_URL")
    for name in list(os.environ):
        if name.startswith(foreign) or name == "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS":
            del os.environ[name]
    if run.endpoint_url:
        os.environ["AWS_ENDPOINT_URL"] = run.endpoint_url
        os.environ["AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"] = "false"


def _ask() -> None:
    try:
        answer = input("Type yes to go on: ")
    except (EOFError, KeyboardInterrupt):
        answer = ""
    if answer.strip() != "yes":
        raise Refusal("the answer was not yes")


def _check(account: Account, run: Run, terraform: Terraform, report: Report) -> None:
    network = Network(**terraform.apply())
    run.vpc_id = network.vpc_id
    run.save()
    say("Making load balancers, ENIs and a node outside Terraform")
    made = Maker(account, run, network).everything()
    Probes(account, run, made, report).all()
    Workloads(account, run, network, report).all()
    Destroy(account, run, terraform, report).once(network, made)


def _clean_up(account: Account, run: Run, terraform: Terraform, program: str) -> bool:
    """Returns whether nothing is left."""
    # A closed terminal does not ask for a cluster to be left running.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    say("Cleaning up. Another interrupt stops this, and lists what is left.")
    try:
        cleanup.clean_up(account, run, terraform)
    except (KeyboardInterrupt, Exception) as error:
        say(f"The clean-up stopped: {str(error) or 'interrupted'}")
    try:
        left = cleanup.what_is_left(account, run, terraform)
    except (KeyboardInterrupt, Exception) as error:
        left = [f"unknown, since the account was not read: {str(error) or 'interrupted'}"]
    if not left:
        say("Nothing is left.")
        return True
    say("\n  - ".join([f"Left in {run.region}, of {run.name}:", *left]))
    again = [sys.argv[0], "--account-id", run.account_id, "--clean-up", str(run.folder)]
    say(f"To try again: {shlex.join([*again, '--terraform', program])}")
    return False
