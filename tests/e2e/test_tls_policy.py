"""The system's OpenSSL policy holds on the HTTP port as on the other."""

import subprocess

import pytest
from harness import TIMEOUT
from operating import write
from secure import certify

POLICY = "openssl_conf = a\n[a]\nssl_conf = b\n[b]\nsystem_default = c\n[c]\n{}\n"
AES, CHACHA = "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256"
OLD_AES, OLD_CHACHA = "ECDHE-ECDSA-AES256-GCM-SHA384", "ECDHE-ECDSA-CHACHA20-POLY1305"


def shakes_hands(address, options):
    command = ["openssl", "s_client", "-connect", address, *options.split()]
    return subprocess.run(command, input=b"", capture_output=True, timeout=TIMEOUT).returncode == 0


@pytest.mark.parametrize(
    ("setting", "allowed", "refused"),
    [
        ("MinProtocol = TLSv1.3", "-tls1_3", "-tls1_2"),
        ("MaxProtocol = TLSv1.2", "-tls1_2", "-tls1_3"),
        ("Protocol = -TLSv1.2", "-tls1_3", "-tls1_2"),
        (
            "MinProtocol = TLSv1\nCipherString = DEFAULT@SECLEVEL=0",
            "-tls1_2",
            "-tls1_1 -cipher DEFAULT@SECLEVEL=0",
        ),
        (f"Ciphersuites = {AES}", f"-ciphersuites {AES}", f"-ciphersuites {CHACHA}"),
        (
            f"CipherString = {OLD_AES}",
            f"-tls1_2 -cipher {OLD_AES}",
            f"-tls1_2 -cipher {OLD_CHACHA}",
        ),
        ("Groups = P-384", "-tls1_3 -groups P-384", "-tls1_3 -groups P-256:X25519"),
    ],
)
def test_both_ports_follow_it(start, tmp_path, setting, allowed, refused):
    policy = write(tmp_path / "openssl.cnf", POLICY.format(setting))
    config = {"tls": certify(tmp_path, "lodd"), "http": "127.0.0.1:0"}
    daemon = start(config=config, env={"OPENSSL_CONF": str(policy)})
    for address in (daemon.address, daemon.http):
        assert shakes_hands(address, allowed), address
        assert not shakes_hands(address, refused), address
