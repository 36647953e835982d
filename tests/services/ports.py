"""Loopback ports that stay free while their server restarts."""

import random
import socket

# Below the range that the kernel gives to outgoing connections.
PORTS = range(15000, 32000)

_claims = []


def free_port():
    """A port that nothing listens on, and that no other run of these tests will pick."""
    for port in random.SystemRandom().sample(PORTS, 1000):
        claim = socket.socket(socket.AF_UNIX)
        try:
            # An abstract name is a lock that ends with this process.
            claim.bind(f"\0tailrace-test-port-{port}")
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", port))
        except OSError:
            claim.close()
        else:
            _claims.append(claim)
            return port
    raise AssertionError("no port is free")


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
