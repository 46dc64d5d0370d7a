"""Running a policy as a team: test it, see what a change would do, cut the prompts, and watch a fleet."""
