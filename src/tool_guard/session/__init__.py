"""One conversation in a host: its commands, its prompts and the way each of its calls is settled."""
