"""Compile a family of samplers."""

from popmc.study.execution.precompile import compile_samplers
from popmc.study.execution.storage import start_job

start_job(snakemake.log[0])
compile_samplers(snakemake.wildcards.family)
