defaults: {return_codes: {0: finished, "*": error}, timeout: 1.5}
e:
  cmd: ./e --in=$1 "a ${2}" 'b' \* *.x
  memout: 200M
  return_codes: {10: {status: finished, result: sat}, -6: memout}
