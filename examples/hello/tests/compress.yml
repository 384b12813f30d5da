name: compress
description: How gzip trades time for size
script: compress.sh
args:
  level: [1, 6, 9]
  lines: 200_000
outputs: [ratio]
stats: [ratio]
resources: {cores: 1}
repeat: 3
