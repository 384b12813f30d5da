# A starting point for a Slurm cluster. As it stands, it uses your default partition and account.
# Copy it to site/NAME.yml in your workspace, or to ~/.config/madbench/site/NAME.yml, and edit it.
#   madbench doctor --site NAME
#   madbench run TEST --site NAME
backend: slurm

slurm:
  # partition: compute
  # account: my-project
  # qos: normal

  # Where a partition mixes kinds of node, name a feature that `sinfo -o %f` lists.
  # constraint: FEATURE

  # Of each job. A sweep that needs longer goes on in further jobs by itself.
  time: 1h
  nodes: 1

  # Whole nodes with all their memory, so that no other job disturbs the measurements.
  exclusive: true

  # Shell lines that the job runs first. The run stops if one fails.
  # setup:
  #   - module load gcc

# For work folders. Every node must see it. ~ and variables are expanded.
# workdir: $SCRATCH/madbench
