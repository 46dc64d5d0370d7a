"""What a rewritten command runs: `python -I -S start.py ROOT [WRITABLE]... [--keep=POLICY]... -- COMMAND...`."""

import gc
import sys

if __name__ == "__main__":
    gc.disable()
    sys.path.append(__file__.rsplit("/", 3)[0])
    from tool_guard import loader

    loader.install()
    from tool_guard.sandbox.running import main

    main(sys.argv[1:])
