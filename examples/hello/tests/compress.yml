name: compress
script: compress.sh
args:
  level: [1, 3, 6, 9]
  lines: 500_000
outputs: [shrinkage]
stats: [shrinkage]
higher_is_better: [shrinkage]
resources: {cores: 1}
repeat: 5
