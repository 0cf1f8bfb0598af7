"""The subcommands. Heavy imports go inside each function, so that `tercet --help` stays instant."""
