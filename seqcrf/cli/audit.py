import json
import sys

import click

from seqcrf.cli.reporting import json_option
lazy from seqcrf import audit
lazy from seqcrf.model.loading import load


@click.command("audit")
@click.argument("model_path", metavar="[MODEL]", required=False)
@click.option("--seed", type=click.IntRange(min=0), default=0, metavar="N", show_default=True)
@json_option
def command(model_path: str | None, seed: int, as_json: bool) -> None:
    """Check the compiled algorithms against their definitions, on this machine.

    Given MODEL, also check tagging on its own weights. The exit status is 1 if a check fails.
    """

    findings = audit.run(load(model_path) if model_path else None, seed)
    passed = all(each.passed for each in findings)
    checks = [
        vars(each) | {"passed": each.passed, "difference": min(each.difference, sys.float_info.max)}
        for each in findings  # JSON has no infinity
    ]
    click.echo(
        json.dumps({"passed": passed, "checks": checks}, indent=2)
        if as_json
        else audit.table(findings)
    )
    if not passed:
        sys.exit(1)
