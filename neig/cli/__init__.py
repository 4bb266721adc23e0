"""The `neig` command. It parses, calls and prints; each command imports what it needs when it runs."""

import io
import sys
from importlib import metadata
from typing import Annotated, NoReturn

import typer

from neig.cli import demo, fitting, managing, optimising, planning, running, studies
from neig.packages import claim
from neig_common.arguments import Caller, called_from
from neig_common.errors import NeigError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

for command in (
    demo.demo,
    *(planning.task, planning.preview, planning.instructions, planning.schedule),
    *(running.run, running.check, managing.status, managing.withdraw, managing.void),
    *(fitting.models, fitting.fit, fitting.score, fitting.trialwise, fitting.export_bids),
    *(studies.simulate, studies.recover, studies.power, optimising.optimise, studies.reproduce),
):
    app.command()(command)


@app.callback(invoke_without_command=True)
def _overview(context: typer.Context, version: Annotated[bool, typer.Option("--version")] = False) -> None:
    """Run bandit tasks with graded rewards, and fit and compare models of learning."""
    if context.invoked_subcommand is None:
        print(f"neig {metadata.version('neig')}" if version else context.get_help())
    else:
        context.with_resource(called_from(Caller(name=context.invoked_subcommand, takes=_options)))


def _options() -> dict[str, list[str]]:
    """Each command's options, with those of `fit` first: advice that another cannot take is mostly meant for it."""
    commands = typer.main.get_group(app).commands
    return {
        name: [option for parameter in commands[name].params for option in parameter.opts]
        for name in ("fit", *commands)
    }


def main() -> None:
    """Run the command. A mistake of the user's ends it with one message, and no traceback."""
    claim("experiment", "instructions", "stimuli")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")  # Windows would write redirected output in its code page
    try:
        sys.exit(app(prog_name="neig", standalone_mode=False))
    except typer.TyperException as error:
        _fail(f"{error.format_message()} (see --help)", 2)
    except NeigError as error:
        _fail(str(error), 1)
    except OSError as error:
        if error.strerror is None:
            raise
        _fail(
            f"{error.filename2 or error.filename or 'A file'}: {error.strerror}. Check the path, "
            "and that no other program has it open.",
            1,
        )


def _fail(message: str, status: int) -> NoReturn:
    print(f"neig: {message}", file=sys.stderr)
    sys.exit(status)
