name: t
script: s.sh
base: &b {x: 1_000, y: [true, ~]}
args: {<<: *b, n: [1, 2], s: ["a", 'b']}
zip: [[n, s]]
exclude: [{n: 2, y: [true]}]
mg_version: [v1, 3.10]
outputs: [o]
stats: [o]
artifacts: ["g_{n:03d}/{s:_>4}*"]
resources: {cores: "{n}", gpus: {n}, memory: 4G, smt: no}
timeout: 1-00:00:01
warmup: 1
repeat: 2
