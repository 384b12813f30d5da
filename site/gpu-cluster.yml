# A starting point for a Slurm cluster with GPUs; cpu-cluster.yml explains the common keys.
# The job asks for as many GPUs as the test's `resources: {gpus: N}` needs, times -j.
backend: slurm

slurm:
  # partition: gpu
  # account: my-project

  # Where nodes have several kinds of GPU, the TYPE in what `sinfo -o %G` lists as gpu:TYPE:COUNT.
  # gpu_type: TYPE

  time: 1h

  # Some sites refuse whole GPU nodes. With false, the job asks only for the cores, GPUs and memory
  # in the test's `resources`, and other jobs may disturb it.
  exclusive: true

  # setup:
  #   - module load cuda

# workdir: $SCRATCH/madbench
