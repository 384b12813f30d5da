name: t
scrtifac;ts: ["g_{n: >4}*"]
resup: 0
 3
