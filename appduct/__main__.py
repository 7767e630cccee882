import sys

from appduct.cli import main

sys.exit(main())
