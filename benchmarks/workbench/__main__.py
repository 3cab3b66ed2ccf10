import sys

from benchmarks.workbench.command import main

sys.exit(main(sys.argv[1:]))
