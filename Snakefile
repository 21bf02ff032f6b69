# The popmc study: simulate data, run each estimator, summarise, and draw. See docs/study.md.


include: "workflow/rules/common.smk"
include: "workflow/rules/simulate.smk"
include: "workflow/rules/estimate.smk"
include: "workflow/rules/summarise.smk"
include: "workflow/rules/plot.smk"


rule all:
    default_target: True
    input:
        TARGETS,


# Older versions of Snakemake let a module's handlers replace those of the importing workflow.
if not IS_MODULE:

    onstart:
        recovery.remove_leftover_files(FLAGS.values())

    onerror:
        for job in workflow.scheduler.failed:
            logger.error(recovery.describe_failed_job(job.rule.name, job.log[0]))

    onsuccess:
        print(f"Results are in {Path.cwd()}; start from {TARGETS[-1]}.")
