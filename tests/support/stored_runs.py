"""Writes run folders with chosen figures, for the commands that only read results."""
import csv
import itertools

import yaml

HARDWARE = {"hostname": "node1", "fqdn": "node1", "cpu_arch": "x86_64", "cpu_model": "Model A",
            "cpu_count_physical": 8, "gpus": [{"vendor": "nvidia", "name": "G1", "memory_mb": 8}]}
MEASURED = "status wall_s user_s sys_s maxrss_kb node cpus gpus slurm_step foreign_cpu".split()


def store_run(ws, measure, args, *, second=0, repeat=3, versions=("none",), record=None, **keys):
    """`measure(mg_version=, repetition=, **args)` gives the outputs, and maybe wall_s, exit_code
    or foreign_cpu; or None for a repetition that never started."""
    test = {"name": "t", "script": "s.sh", "args": args, "outputs": ["x"], "repeat": repeat,
            "mg_version": list(versions), **keys}
    record = {"hardware": HARDWARE, "git_sha": "1234567", "ended": "finished", **(record or {})}
    host, stamp = record["hardware"]["hostname"], f"20260101T0000{second:02}"
    folder = f"results/{test['name']}/{host}_{stamp}"
    run = ws.write(f"{folder}/test.yml", yaml.safe_dump(test, sort_keys=False)).parent
    ws.write(f"{folder}/try_0/try.yml", yaml.safe_dump(record))
    points = [dict(zip(args, values)) for values in itertools.product(*args.values())]
    with open(run / "try_0/results.csv", "w", newline="") as first, \
            open(run / "try_0/measurements.csv", "w", newline="") as other:
        results, measurements = csv.writer(first), csv.writer(other)
        results.writerow(["timestamp", "mg_version", *args, *test["outputs"], "exit_code",
                          "wall_time", "invocation_id", "repetition"])
        measurements.writerow(["mg_version", "invocation_id", "repetition", *MEASURED])
        for repetition, version, (number, point) in itertools.product(
                range(1, repeat + 1), versions, enumerate(points, 1)):
            got = measure(mg_version=version, repetition=repetition, **point)
            if got is None:
                continue
            names = [f"invocation_{number:03}", f"{repetition:02}"]
            wall, code = got.get("wall_s", 1.0), got.get("exit_code", 0)
            results.writerow([stamp, version, *point.values(), *map(got.get, test["outputs"]),
                              code, round(wall, 2), *names])
            measurements.writerow([version, *names, "error" if code else "finished", f"{wall:.6f}",
                                   f"{wall:.6f}", "0.001000", 2048, host, "3", "", "",
                                   got.get("foreign_cpu", "0.000")])
    return run
