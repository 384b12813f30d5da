name: p
inputs: [{id: i, path: a.json}]
matrix: {mg_version: [v], a: [1, 2], b: [x, y], p: [{id: q, process: [z]}]}
zip: [a, b]
steps:
  - {id: c, action: madgraph/cards, with: {process: "${{ matrix.p }}"}}
  - id: g
    script: g.sh
    cache: {version: 2}
    with: {k: "${{ steps.c.artifacts.proc_card }}", l: ["n${{ matrix.a }}", {input: x}]}
    outputs: {r: number}
  - id: m
    script: m.sh
    needs: [g]
    if: ${{ matrix.a > 1 }}
    resources: {cores: "${{ matrix.a }}"}
    repeat: 2
    artifacts: {f: {path: f, publish: "${{ matrix.p.id }}-${{ matrix.b }}"}}
