name: matrix_elements
description: Generate each process once, compile it per optimisation level, and time it repeatedly
matrix:
  mg_version: [v3.5.7]
  process:
    from: {json: inputs/processes.json, field: leading_order}
  optimisation: [O0, O2]
steps:
  - id: cards
    action: madgraph/cards
    with: [process]

  - id: generate
    action: madgraph/process
    with:
      proc_card: ${{ steps.cards.artifacts.proc_card }}
    cache: true
    timeout: 10m

  - id: compile
    script: compile.sh
    with:
      source: ${{ steps.generate.artifacts.process_workspace }}/${{ matrix.process.id }}
      flag: -${{ matrix.optimisation }}
    artifacts: {build: build}
    cache: true
    timeout: 10m

  - id: measure
    script: measure.sh
    with:
      build: ${{ steps.compile.artifacts.build }}
      calls: 20000
    outputs: {matrix_element: number, calls_per_s: number}
    higher_is_better: [calls_per_s]
    artifacts:
      log:
        path: check.log
        publish: ${{ matrix.process.id }}-${{ matrix.optimisation }}.log
    resources: {cores: 1}
    warmup: 1
    repeat: 3
