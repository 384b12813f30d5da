"""What `madbench engines` costs per run."""
from timing import compare
from workspace import MADBENCH


def bench_engines(ws):
    ws.write("c.yaml", "x: {cmd: /bin/echo $1}")
    ws.write("list", "".join(f"{n}\n" for n in range(5000)))
    compare(ws, "5,000 runs of /bin/echo, one at a time", {
        "xargs -n1": ["xargs", "-n1", "-a", "list", "/bin/echo"],
        "madbench engines -j 1": lambda n: [MADBENCH, "engines", "-c", "c.yaml", "-j", "1",
                                            "-o", f"{n}.tasks", "list"],
    })
