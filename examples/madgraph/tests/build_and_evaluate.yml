name: build_and_evaluate
description: Compile time and matrix element of two standalone processes, by optimisation level
script: build_and_evaluate.sh
mg_version: [v3.5.7]
proc_cards: [inputs/drell_yan.dat, inputs/top_pair.dat]
args:
  process: [drell_yan, top_pair]
  optimisation: [O0, O2]
outputs: [build_s, matrix_element]
stats: [build_s, matrix_element]
artifacts: ["*.log"]
resources: {cores: 1}
timeout: 10m
repeat: 2
