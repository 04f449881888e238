"""`python -m semobj`, for where the `semobj` command is not on the path."""

import sys

from semobj.frontends.cli import main

if __name__ == "__main__":
    sys.exit(main())
