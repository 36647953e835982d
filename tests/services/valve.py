"""A proxy for PostgreSQL that lets the results of queries through only up to a budget."""

import math
import socket
import socketserver
import threading
from contextlib import suppress
from select import select


class Valve(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, server_port):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.server_port = server_port
        self.port = self.server_address[1]
        self.budget = math.inf  # In bytes.
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        valve, client = self.server, self.request
        address = ("127.0.0.1", valve.server_port)
        with suppress(OSError), socket.create_connection(address) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            startup = client.recv(16384)
            server.sendall(startup)
            metered = b"replication\0database" not in startup
            while True:
                is_shut = metered and valve.budget <= 0
                for end in select([client] if is_shut else [client, server], [], [], 0.05)[0]:
                    if not (data := end.recv(16384)):
                        return
                    if metered and end is server:
                        valve.budget -= len(data)
                    (client if end is server else server).sendall(data)
