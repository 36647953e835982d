"""A throwaway certificate authority."""

from servers.daemon import run


class Certificates:
    """Paths of PEM files. The server's certificate is for 127.0.0.1 and localhost."""

    def __init__(self, folder):
        self._folder = folder
        self.ca, ca_key = self._make("ca")
        self.other_ca, _ = self._make("other-ca")  # Has signed nothing.
        signed = ["-CA", self.ca, "-CAkey", ca_key, "-addext", "basicConstraints=CA:FALSE"]
        names = ["-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost"]
        self.server, self.server_key = self._make("server", *signed, *names)
        self.client, self.client_key = self._make("client", *signed)

    def _make(self, name, *options):
        certificate, key = (self._folder / f"{name}.{kind}" for kind in ("pem", "key"))
        new_key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc"]
        files = ["-out", certificate, "-keyout", key]
        run(["openssl", "req", "-x509", "-subj", f"/CN={name}", *new_key, *files, *options])
        return certificate, key
