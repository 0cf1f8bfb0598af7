"""One module per subcommand, each with a click command named `command`.

Heavy imports go inside the function, so that `tercet --help` stays instant.
"""
