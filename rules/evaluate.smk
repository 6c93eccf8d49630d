"""From a study to its table. Results go to the store, which is no rule's output.

With `confirm`, plan, evaluate and search run again for the second model, in {run}/confirm.
"""


rule compile:
    """Compile a model's hot loops once, before its jobs fan out."""
    output:
        touch("results/.work/compiled/{model}/{version}"),
    log:
        "results/.work/compiled/{model}/{version}.log",
    priority: invocation.priority
    resources:
        **resources_of("compile"),
    conda:
        ENVIRONMENT
    shell:
        "dse_step compile {wildcards.model:q} {wildcards.version:q} 2>{log:q}"


rule prepare:
    """Do a share of the work that points have in common: parse, compile, execute."""
    input:
        compiled=invocation.compiled,
    output:
        touch("results/{study}/work/{run}/prepared/{part}"),
    log:
        "results/{study}/work/{run}/logs/prepare-{part}.log",
    priority: invocation.priority
    resources:
        **resources_of("prepare"),
    conda:
        ENVIRONMENT
    shell:
        "DSE_ATTEMPT={resources.dse_attempt} dse_step prepare {wildcards.study:q} {wildcards.run} {wildcards.part} 2>{log:q}"


rule plan:
    """Find the points that the store lacks, of a sweep or of a search's next round, and shard them."""
    input:
        compiled=invocation.compiled,
        before=invocation.before_round,
    output:
        directory("results/{study}/work/{run}/shards/{round}"),
    log:
        "results/{study}/work/{run}/logs/plan-{round}.log",
    priority: invocation.priority
    resources:
        **resources_of("plan"),
    conda:
        ENVIRONMENT
    shell:
        "DSE_ATTEMPT={resources.dse_attempt} dse_step plan {wildcards.study:q} {wildcards.run} {wildcards.round} 2>{log:q}"


rule evaluate:
    """Evaluate one shard in a supervised worker."""
    input:
        shards=rules.plan.output,
    output:
        touch("results/{study}/work/{run}/evaluated/{round}-{part}"),
    log:
        "results/{study}/work/{run}/logs/evaluate-{round}-{part}.log",
    threads: invocation.threads
    priority: invocation.priority
    resources:
        **resources_of("evaluate"),
    conda:
        ENVIRONMENT
    shell:
        "DSE_ATTEMPT={resources.dse_attempt} dse_step evaluate {wildcards.study:q} {wildcards.run} {wildcards.round} {wildcards.part} 2>{log:q}"


rule search:
    """Run a search's rounds in one job: all of them if points are cheap, else any that are left."""
    input:
        compiled=invocation.compiled,
        before=invocation.before_search,
    output:
        touch("results/{study}/work/{run}/searched"),
    log:
        "results/{study}/work/{run}/logs/search.log",
    threads: invocation.threads
    priority: invocation.priority
    resources:
        **resources_of("search"),
    conda:
        ENVIRONMENT
    shell:
        "DSE_ATTEMPT={resources.dse_attempt} dse_step search {wildcards.study:q} {wildcards.run} 2>{log:q}"


rule compare:
    """A study that only compares others has nothing to evaluate, and waits for their tables."""
    input:
        tables=invocation.compared,
    output:
        touch("results/{study}/work/{run}/compared"),
    log:
        "results/{study}/work/{run}/logs/compare.log",
    localrule: True


rule collect:
    """Join the points with their results, and add the study's own columns."""
    input:
        before=invocation.before_collect,
    output:
        csv=report("results/{study}/points.csv", category="{study}", labels={"file": "table"}),
        parquet="results/{study}/points.parquet",
    log:
        "results/{study}/work/collect.log",
    priority: invocation.priority
    resources:
        **resources_of("collect"),
    conda:
        ENVIRONMENT
    shell:
        "dse_step collect {wildcards.study:q} 2>{log:q}"
