defaults:
  return_codes:
    10: {status: finished, result: sat}
    20: {status: finished, result: unsat}

minisat:
  cmd: minisat -verb=0 $1

cadical:
  cmd: cadical -q $1
