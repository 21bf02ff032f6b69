rule simulate:
    output:
        DATA,
    log:
        "logs/{scenario}/data/{digest}.{datasets}.log",
    conda:
        get_conda_environment
    resources:
        mem_mb=request_memory_mb(DATA),
        runtime=request_minutes(DATA),
    params:
        job=lambda wildcards: get_job(DATA, wildcards),
    script:
        "../../scripts/simulate.py"
