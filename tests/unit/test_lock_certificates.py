"""lock trusts the certificates that the system does."""

import json
import shlex
import ssl
import sys

import pytest
import truststore

from support.commands import REPOSITORY, refusal, run
from support.fake_driver import in_mount_namespace
from support.packages import sha256
from support.server import serve


@pytest.mark.parametrize("store", ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/cert.pem"])
def test_a_sites_own_authority_is_trusted_where_debian_or_red_hat_keeps_it(tmp_path, store):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    new = "openssl req -x509 -nodes -newkey rsa:2048 -subj /CN=site -addext"
    run([*new.split(), "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate])
    truststore.extract_from_ssl()  # A lock in this process leaves contexts that can't serve.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    lock = [sys.executable, "-m", "gpu_runfiles", "lock", tmp_path / "gpu.yaml"]
    options = {"cwd": REPOSITORY / "launcher", "inherit": False, "env": {"PATH": "/usr/bin:/bin"}}
    with serve(tmp_path / "site", context) as site:
        (site.folder / "sdk.tar").write_text("content")
        source = {"kind": "archive", "url": f"{site.url}/sdk.tar"}
        (tmp_path / "gpu.yaml").write_text(json.dumps({"sdks": {"sdk": {"sources": [source]}}}))
        assert "certificate verify failed" in refusal(lock, **options)
        install = shlex.join(["install", "-D", str(certificate), store])
        run([*in_mount_namespace(f"mount -t tmpfs none /etc && {install}"), *lock], **options)
    assert sha256(site.folder / "sdk.tar") in (tmp_path / "gpu.lock.json").read_text()
