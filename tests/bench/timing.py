"""Times commands side by side."""
import os
import statistics
import subprocess
import time


def compare(ws, title, commands, rounds=7):
    """Takes turns, so that drift hits all alike, and prints medians against the first command's.
    `commands` maps a name to an argv, or to a function of the round that returns one."""
    seconds = {name: [] for name in commands}
    for number in range(rounds):
        for name, command in commands.items():
            argv = [str(word) for word in (command(number) if callable(command) else command)]
            os.sync()
            started = time.perf_counter()
            subprocess.run(argv, cwd=ws.root, env=ws.env, stdin=subprocess.DEVNULL,
                           stdout=subprocess.DEVNULL, check=True)
            seconds[name].append(time.perf_counter() - started)
    print(f"\n{title} (median of {rounds})")
    baseline = statistics.median(next(iter(seconds.values())))
    for name, values in seconds.items():
        median = statistics.median(values)
        print(f"  {name:34} {median:9.4f} s  {median / baseline:7.3f}x", flush=True)
