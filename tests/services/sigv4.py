"""AWS Signature Version 4, for requests with no query. It shares nothing with libcurl's."""

import hashlib
import hmac


def authorization(method, path, headers, body, key_id, secret, region, service):
    """The Authorization header that signs exactly `headers`, whose names are in lower case."""
    names = sorted(headers)
    signed = ";".join(names)
    lines = [f"{name}:{' '.join(headers[name].split())}" for name in names]
    canonical = "\n".join([method, path, "", *lines, "", signed, hashlib.sha256(body).hexdigest()])

    time = headers["x-amz-date"]
    scope = [time[:8], region, service, "aws4_request"]
    digest = hashlib.sha256(canonical.encode()).hexdigest()
    key = f"AWS4{secret}".encode()
    for part in [*scope, "\n".join(["AWS4-HMAC-SHA256", time, "/".join(scope), digest])]:
        key = hmac.digest(key, part.encode(), "sha256")
    credential = "/".join([key_id, *scope])
    return (
        f"AWS4-HMAC-SHA256 Credential={credential}, SignedHeaders={signed}, Signature={key.hex()}"
    )
