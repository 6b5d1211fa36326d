"""Run a command, and print its seconds and its peak memory in MiB.

Linux counts the memory of the parent at launch toward a child's peak, so this parent is tiny.
"""

import resource
import subprocess
import sys
import time

if __name__ == "__main__":
    started = time.perf_counter()
    code = subprocess.call(sys.argv[1:], stdout=sys.stderr)
    seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10))
    sys.exit(code)
