"""What a capable user would write instead of installing fastol.

Each learner returns its total loss, which shows that both sides did the same work.
Unlike fastol, none of them validates its input or tracks regret.
"""

import os

# Everything runs on one thread. XLA reads these when it starts.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("XLA_FLAGS", "--xla_cpu_multi_thread_eigen=false")
