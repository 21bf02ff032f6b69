rule summarise:
    input:
        PLAN.raw_tables,
    output:
        expand("tables/{name}.csv", name=COLUMNS),
        "tables/runs.parquet",
        touch(FLAGS["summarise"]),
        provenance="provenance.json",
    log:
        "logs/summarise.log",
    conda:
        get_conda_environment
    resources:
        mem_mb=double_on_retry(2000),
        runtime=double_on_retry(10 + len(PLAN.run_jobs) // 100),
    params:
        plan=PLAN,
        version=SUMMARY_DIGEST,
    script:
        "../../scripts/summarise.py"


rule walls:
    input:
        ancient(COMPILED.format(family="theta")),
    output:
        "tables/walls.csv",
        touch(FLAGS["walls"]),
    log:
        "logs/walls.log",
    priority: -1  # Last, because it can run beside summarise.
    conda:
        get_conda_environment
    resources:
        mem_mb=double_on_retry(1500),
        runtime=double_on_retry(15),
    params:
        walls=STUDY.walls,
        version=WALLS_DIGEST,
    script:
        "../../scripts/walls.py"


rule growth_pairs:
    output:
        touch(FLAGS["growth_pairs"]),
        growth_variance="tables/growth_variance.csv",
        growth_bias="tables/growth_bias.csv",
    log:
        "logs/growth_pairs.log",
    priority: -1
    conda:
        get_conda_environment
    resources:
        mem_mb=double_on_retry(1500),
        runtime=double_on_retry(10),
    params:
        settings=GROWTH_PAIRS,
        seed=STUDY.config["seed"],
        version=GROWTH_DIGEST,
    script:
        "../../scripts/growth_pairs.py"


rule claims:
    input:
        # No claim may rest on a timing, which differs from run to run.
        [table for table in TABLES if table != "tables/timings.csv"],
    output:
        "tables/claims.csv",
    log:
        "logs/claims.log",
    conda:
        get_conda_environment
    resources:
        mem_mb=double_on_retry(1500),
        runtime=double_on_retry(10),
    params:
        code=compute_code_digest("all"),
    script:
        "../../scripts/claims.py"
