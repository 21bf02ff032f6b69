"""`python -m popmc`."""

import sys

from popmc.cli.main import main

sys.exit(main())
