"""Checks the studies and sizes their jobs, before any job starts."""

import shlex
import sys

from snakemake.exceptions import WorkflowError

from dse.errors import InputError
from dse.workflow.launch import invocation_of, resources_for
from dse.workflow.shipped import own_or_shipped

ENVIRONMENT = str(own_or_shipped("config/environment.yaml"))
STEP = shlex.join([sys.executable, "-P", "-m", "dse.workflow"])
shell.prefix('set -euo pipefail; dse_step() {{ {STEP} "$@"; }}; ')


wildcard_constraints:
    study="[^/]+",
    run="[0-9a-f-]+(?:/confirm)?",
    round=r"\d+",
    part=r"\d+",


try:
    invocation = invocation_of(workflow, config)
except (InputError, OSError) as error:
    print(f"dse: {error}", file=sys.stderr)
    raise WorkflowError("The study was refused, and nothing was run.") from None
resources_of = resources_for(workflow, invocation)


onstart:
    invocation.start()


onsuccess:
    invocation.conclude(went_well=True)


onerror:
    invocation.conclude(went_well=False)
