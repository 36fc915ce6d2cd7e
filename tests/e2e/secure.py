"""Certificates, TLS connections and reloading, for tests of access."""

import ssl
import subprocess

from harness import Client, open_socket
from operating import reload


def certify(directory, name):
    """Makes NAME.key and a self-signed NAME.crt for 127.0.0.1, and returns the `tls` setting."""
    certificate, key = directory / f"{name}.crt", directory / f"{name}.key"
    command = [
        "openssl",
        "req",
        "-x509",
        "-nodes",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:P-256",
    ]
    command += ["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    return {"certificate": str(certificate), "key": str(key)}


def connect_tls(daemon, tls, version=ssl.TLSVersion.MAXIMUM_SUPPORTED):
    context = ssl.create_default_context(cafile=tls["certificate"])
    context.maximum_version = version
    client = Client(context.wrap_socket(open_socket(daemon.address), server_hostname="127.0.0.1"))
    daemon.clients.append(client)
    return client


def reloads(daemon):
    return "reload failed" not in reload(daemon)


def secret_of(name):
    return name.encode().hex().ljust(16, "x")


def scoped_tokens(directory, scopes):
    """For lodd.yaml: an admin's token of each name, for those scenes, or with None for all."""
    tokens = []
    for at, (name, scenes) in enumerate(scopes.items()):
        file = directory / f"{at}.token"
        file.touch(0o600)
        file.write_text(secret_of(name))
        token = {"name": name, "role": "admin", "file": file}
        tokens.append(token if scenes is None else token | {"scenes": scenes})
    return tokens


def sign_in(daemon, name):
    client = daemon.connect()
    client.call("hello", protocol=1, token=secret_of(name))
    return client
