# popmc study --profile THIS_FOLDER. See docs/cluster.md.
executor: slurm
jobs: 200 # the most jobs in the queue at once
retries: 2 # each retry doubles the job's memory and time
latency-wait: 60 # seconds for a finished job's file to appear on a shared file system

# The rules ask for time and memory by the size of each job. Add what your cluster needs:
# default-resources:
#   slurm_account: my-account
#   slurm_partition: short
