"""Running the study: starting Snakemake, planning its jobs, and the jobs themselves."""
