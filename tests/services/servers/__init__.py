"""Real servers on loopback, from the programs that tools/test installs."""
