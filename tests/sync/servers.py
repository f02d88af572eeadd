"""Real servers on loopback: `git http-backend` behind authentication, and OpenSSH's sshd."""

import base64
import getpass
import os
import shutil
import socket
import ssl
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.support import require_posix

USER = "sync"
PASSWORD = "-".join(["open", "sesame", "4711"])


def program(name):
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))
    if not found:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is not installed")
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class GitHandler(BaseHTTPRequestHandler):
    """Runs git's CGI program. The server's `alter_request` and `alter_reply` stand for a bad network."""

    def do_GET(self):
        body = self.read_body()
        expected = "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        if self.headers["Authorization"] != expected:
            return self.reply(401, [("WWW-Authenticate", 'Basic realm="git"')], b"")
        head, _, content = self.run_backend(self.server.alter_request(body)).partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        return self.reply(int(headers.pop("Status", "200")[:3]), headers.items(), content)

    do_POST = do_GET

    def read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = bytearray()
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return bytes(body)

    def run_backend(self, body):
        path, _, query = self.path.partition("?")
        environment = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": USER,
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers["Content-Type"] or "",
        }
        return subprocess.run(
            ["git", "http-backend"], input=body, env=environment, capture_output=True
        ).stdout

    def reply(self, status, headers, content):
        self.send_response(status)
        for name, value in [*headers, ("Content-Length", str(len(content)))]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(self.server.alter_reply(content))

    def log_message(self, *_):
        pass


@contextmanager
def http_server(root, certificate=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), GitHandler) as server:
        server.root, server.alter_request, server.alter_reply = root, bytes, bytes
        server.url = f"http{'s' if certificate else ''}://127.0.0.1:{server.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def make_certificate(folder):
    path = folder / "server.pem"
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=loopback"
    files = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", path, "-keyout", path.with_suffix(".key")]
    subprocess.run([program("openssl"), *options.split(), *files], check=True, capture_output=True)
    return path


@contextmanager
def ssh_server(folder):
    """Yields the path of a client config in which the host `hub` is this server."""
    require_posix("sshd")
    sshd, port = program("sshd"), free_port()
    for key in ("host", "client"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)  # The service manager's job, in a container that has none.
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/client.pub\n"
        f"PidFile none\nStrictModes no\nPasswordAuthentication no\nPermitUserRC no\nSetEnv HOME={folder}\n"
    )
    (folder / "known_hosts").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "config").write_text(
        f"Host hub\nHostName 127.0.0.1\nPort {port}\nUser {getpass.getuser()}\nIdentityFile {folder}/client\n"
        f"Host *\nIdentitiesOnly yes\nIdentityAgent none\nUserKnownHostsFile {folder}/known_hosts\n"
        "BatchMode yes\nKexAlgorithms curve25519-sha256\n"
    )
    with subprocess.Popen([sshd, "-D", "-E", folder / "log", "-f", folder / "sshd_config"]) as process:
        try:
            wait_for(port, process, folder / "log")
            yield folder / "config"
        finally:
            process.terminate()


def wait_for(port, process, log):
    for _ in range(1000):
        assert process.poll() is None, log.read_text()
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.02)
    pytest.fail("sshd did not start listening")
