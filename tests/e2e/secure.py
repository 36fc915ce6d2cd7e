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
