"""A Ray cluster of two nodes with a core each, on loopback, for as long as stdin is open.

It writes its address and its second raylet's pid to the file named, and kills that node at a line.
"""

import json
import sys
from pathlib import Path

from ray.cluster_utils import Cluster

cluster = Cluster()
try:
    cluster.add_node(num_cpus=1, include_dashboard=False)
    second = cluster.add_node(num_cpus=1)
    raylet = str(second.all_processes["raylet"][0].process.pid)
    partial = Path(sys.argv[1] + ".partial")
    partial.write_text(json.dumps({"address": cluster.address, "second": raylet}))
    partial.rename(sys.argv[1])
    for _ in sys.stdin:
        cluster.remove_node(second, allow_graceful=False)
finally:
    cluster.shutdown()
