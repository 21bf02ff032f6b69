"""The errors that a user can act on."""


class InputError(ValueError):
    """Bad data or options. The message is one line: the location, the cause and the remedy.

    It names a parameter as Python does, in backticks: `sites`, `sites=N` or `model="jc69"`. The
    command line shows these as --sites, --sites N and --model jc69.
    """
