rule compile:
    """Cache a family of samplers' compiled code, so that the jobs after it only load."""
    input:
        # These share kernels with "theta", and would hold a core while waiting for its lock.
        lambda wildcards: (
            ancient(COMPILED.format(family="theta"))
            if wildcards.family in ("growth", "skyline")
            else []
        ),
    output:
        touch(COMPILED),
    log:
        "logs/compile.{family}.log",
    priority: 1
    conda:
        get_conda_environment
    resources:
        mem_mb=double_on_retry(1500),
        runtime=double_on_retry(15),
    params:
        code=compute_code_digest("tables"),
    script:
        "../../scripts/compile.py"


rule truth:
    input:
        data=lambda wildcards: get_job(TRUTH, wildcards).data.path,
        compiled=lambda wildcards: ancient(list_compiled_flags(get_job(TRUTH, wildcards))),
    output:
        TRUTH,
    log:
        "logs/{scenario}/truth/{digest}.{datasets}.log",
    conda:
        get_conda_environment
    resources:
        mem_mb=request_memory_mb(TRUTH),
        runtime=request_minutes(TRUTH),
    params:
        job=lambda wildcards: get_job(TRUTH, wildcards),
    script:
        "../../scripts/truth.py"


rule estimate:
    input:
        data=lambda wildcards: get_job(RUNS, wildcards).data.path,
        compiled=lambda wildcards: ancient(list_compiled_flags(get_job(RUNS, wildcards))),
    output:
        RUNS,
    log:
        "logs/{scenario}/runs/{method}/{digest}.{datasets}.{seeds}.log",
    conda:
        get_conda_environment
    resources:
        mem_mb=request_memory_mb(RUNS),
        runtime=request_minutes(RUNS),
    params:
        job=lambda wildcards: get_job(RUNS, wildcards),
    script:
        "../../scripts/estimate.py"
