"""Certificates from the openssl command, and what a client needs to use them."""

import base64
import hashlib
import secrets
import ssl
import subprocess
from dataclasses import dataclass
from pathlib import Path


def openssl(*arguments: str | Path) -> None:
    subprocess.run(["openssl", *arguments], check=True, capture_output=True)


def user_line(user: str, password: str) -> str:
    """For `users_file`, and also the id of a digest ACL."""
    digest = hashlib.sha1(f"{user}:{password}".encode()).digest()
    return f"{user}:{base64.b64encode(digest).decode()}"


def basic(user: str, password: str) -> dict[str, str]:
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()}


@dataclass(frozen=True)
class Identity:
    certificate: Path
    key: Path


@dataclass(frozen=True)
class ClientTls:
    """Whom a client trusts, and the certificate that it shows, if any."""

    ca: Path
    identity: Identity | None = None

    def context(self) -> ssl.SSLContext:
        context = ssl.create_default_context(cafile=self.ca)
        if self.identity:
            context.load_cert_chain(self.identity.certificate, self.identity.key)
        return context

    def curl_options(self) -> list[str]:
        own = self.identity
        return ["--cacert", str(self.ca),
                *(["--cert", str(own.certificate), "--key", str(own.key)] if own else [])]

    def kazoo_options(self) -> dict[str, object]:
        own = self.identity
        return {"use_ssl": True, "ca": str(self.ca),
                **({"certfile": str(own.certificate), "keyfile": str(own.key)} if own else {})}

    def java_options(self) -> list[str]:
        """For ZooKeeper's client. Java wants the key and its certificate in one file."""
        properties = {"clientCnxnSocket": "org.apache.zookeeper.ClientCnxnSocketNetty",
                      "client.secure": "true", "ssl.trustStore.location": str(self.ca),
                      "ssl.trustStore.type": "PEM"}
        if own := self.identity:
            store = own.key.with_suffix(".pem")
            store.write_text(own.key.read_text() + own.certificate.read_text())
            properties["ssl.keyStore.location"] = str(store)
        return [f"-Dzookeeper.{name}={value}" for name, value in properties.items()]


class Authority:
    """A new CA, with its files in `directory`."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._own = self._request(f"/CN=Test CA {secrets.token_hex(4)}",
                                  "-addext", "basicConstraints=critical,CA:TRUE",
                                  "-addext", "keyUsage=keyCertSign")
        self.certificate = self._own.certificate

    def issue(self, subject: str, names: str = "IP:127.0.0.1,DNS:localhost") -> Identity:
        """Good for a server or a client. `subject` is as openssl takes it: /O=Firm/CN=ann."""
        return self._request(subject, "-CA", self.certificate, "-CAkey", self._own.key,
                             "-addext", f"subjectAltName={names}")

    def issue_expired(self, subject: str) -> Identity:
        fresh = self.issue(subject)
        request, expired = fresh.key.with_suffix(".csr"), fresh.key.with_suffix(".expired")
        openssl("x509", "-x509toreq", "-in", fresh.certificate, "-key", fresh.key, "-out", request)
        openssl("x509", "-req", "-in", request, "-out", expired, "-days", "-1",
                "-CA", self.certificate, "-CAkey", self._own.key)
        return Identity(expired, fresh.key)

    def client(self, subject: str | None = None) -> ClientTls:
        return ClientTls(self.certificate, self.issue(subject) if subject else None)

    def _request(self, subject: str, *options: str | Path) -> Identity:
        stem = self._directory / secrets.token_hex(6)
        made = Identity(stem.with_suffix(".crt"), stem.with_suffix(".key"))
        openssl("req", "-config", "/dev/null", "-x509", "-noenc", "-newkey", "ec", "-pkeyopt",
                "ec_paramgen_curve:P-256", "-utf8", "-subj", subject, "-days", "30",
                "-out", made.certificate, "-keyout", made.key, *options)
        return made
