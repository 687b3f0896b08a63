"""Each way of reaching the real API server."""

import base64
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import yaml
from support.node import BINARY, PROJECT


class Setup:
    def __init__(self, lab, home):
        self.lab, self.home = lab, home
        self.token = json.loads((lab.home / "kubeconfig").read_text())["users"][0]["user"]["token"]
        (home / "ca.crt").write_bytes((lab.home / "api.crt").read_bytes())

    def config(self, cluster=None, user=None):
        return {
            "current-context": "c",
            "contexts": [{"name": "c", "context": {"cluster": "k", "user": "u", "namespace": "kube-system"}}],
            "clusters": [
                {
                    "name": "k",
                    "cluster": {"server": "https://10.96.0.1/", "certificate-authority": "ca.crt"}
                    | (cluster or {}),
                }
            ],
            "users": [{"name": "u", "user": user or {"token": self.token}}],
        }

    def call(self, configs, env, *command):
        files = [self.home / f"config{number}" for number in range(len(configs))]
        for file, config in zip(files, configs, strict=True):
            file.write_text(yaml.safe_dump(config), encoding="utf-8-sig", newline="\r\n")
        variables = [f"KUBECONFIG={self.home}/absent:{':'.join(map(str, files))}", *env]
        relay = [sys.executable, PROJECT / "tests/support/relay.py"]
        clean = ["env", "-i", "PATH=/usr/bin:/bin", *variables]
        return self.lab.lab("run", *relay, *clean, *command, check=False)

    def agree(self, config, env, wrapper=()):
        """Whether hosthook got through, and whether it took the proxy. kubectl has to do the same."""
        kubectl = [f"{os.environ['HOSTHOOK_TOOLS']}/k8s/bin/kubectl", "get", "--raw", "/api"]
        results = [
            self.call([config], env, *wrapper, *command)
            for command in ([BINARY, "cluster", "deferred"], kubectl)
        ]
        ours, theirs = ((done.returncode == 0, "proxied" in done.stderr) for done in results)
        assert ours == theirs, [env, *(done.stderr for done in results)]
        return ours

    def run(self, *configs, code=0):
        done = self.call(configs, (), BINARY, "cluster", "deferred", "--verbose")
        output = done.stdout + done.stderr
        assert done.returncode == code, output
        assert ("no Job is waiting in kube-system" in output) == (code == 0)
        assert self.token not in output
        return output

    def openssl(self, *words):
        subprocess.run(["openssl", *words], cwd=self.home, check=True, capture_output=True)

    def certificate(self, *signer):
        subject = ["-subj", "/O=system:masters/CN=tester", "-addext", "basicConstraints=CA:FALSE"]
        self.openssl(
            "req",
            "-x509",
            "-newkey",
            "rsa:2048",
            "-nodes",
            "-keyout",
            "key",
            "-out",
            "crt",
            *subject,
            *signer,
        )
        return (self.home / "crt").read_text(), (self.home / "key").read_text()

    def signed_certificate(self):
        return self.certificate("-CA", "ca.crt", "-CAkey", self.lab.home / "api.key")

    def plugin(self, *statuses):
        """An exec plugin that prints each status in turn."""
        for number, status in enumerate(statuses):
            (self.home / f"status{number}").write_text(
                json.dumps({"kind": "ExecCredential", "status": status})
            )
        script = self.home / "plugin"
        script.write_text(
            '#!/bin/sh\ncd "$WHERE" && printf %s "$1$KUBERNETES_EXEC_INFO" >input\n'
            "for file in status*; do cat $file && rm $file; exit; done\n"
        )
        script.chmod(0o755)
        variables = [{"name": "WHERE", "value": str(self.home)}]
        return {
            "exec": {
                "apiVersion": "v",
                "command": "./plugin",
                "args": ["$(x);"],
                "env": variables,
                "provideClusterInfo": True,
            }
        }


@pytest.fixture
def setup(lab, tmp_path):
    return Setup(lab, tmp_path)


def test_a_token_file_wins_over_a_token(setup):
    (setup.home / "token").write_text(setup.token + "\r\n")
    setup.run(setup.config(user={"token": "stale", "tokenFile": "token"}))


def test_a_client_certificate(setup):
    certificate, _ = setup.signed_certificate()
    data = base64.b64encode(certificate.encode()).decode()
    setup.run(setup.config(user={"client-certificate-data": data, "client-key": "key"}))


def test_an_exec_plugin_runs_again_after_a_401_and_may_give_a_certificate(setup):
    certificate, key = setup.signed_certificate()
    user = setup.plugin({"token": "stale"}, {"clientCertificateData": certificate, "clientKeyData": key})
    setup.run(setup.config(user=user))
    argument, _, info = (setup.home / "input").read_text().partition(";")
    assert (argument, json.loads(info)["spec"]["cluster"]["server"]) == ("$(x)", "https://10.96.0.1")
    assert "exited with 1" in setup.run(setup.config(user=user), code=1)


def test_in_merged_files_the_first_of_a_name_wins(setup):
    first = setup.config()
    del first["clusters"]
    setup.run(first, setup.config(user={"token": "wrong"}) | {"current-context": "other"})


def test_proxies_are_chosen_as_kubectl_chooses_them(setup):
    proxy, nobody = "http://127.0.0.1:3128", "http://127.0.0.1:1"
    named = {"tls-server-name": "kubernetes.default.svc"}
    for cluster, env, proxied in [
        ({"proxy-url": proxy}, ["NO_PROXY=*"], True),
        ({}, [f"HTTPS_PROXY={proxy}", f"https_proxy={nobody}"], True),
        ({}, ["HTTPS_PROXY=", "https_proxy=127.0.0.1:3128"], True),
        ({}, [f"ALL_PROXY={proxy}", f"all_proxy={proxy}", f"HTTP_PROXY={proxy}"], False),
        ({}, [f"HTTPS_PROXY={proxy}", "NO_PROXY=10.96.0.0/24", "no_proxy=other"], False),
        ({}, [f"HTTPS_PROXY={proxy}", "no_proxy=other, 10.96.0.1:443"], False),
        ({}, [f"HTTPS_PROXY={proxy}", "NO_PROXY=10.96.0.1:6443"], True),
        (named, [f"HTTPS_PROXY={proxy}", "NO_PROXY=.svc"], True),
        (named, [f"HTTPS_PROXY={proxy}", "NO_PROXY=10.96.0.1"], False),
        (named | {"server": "https://[::1]:6443"}, [f"HTTPS_PROXY={nobody}"], False),
    ]:
        assert setup.agree(setup.config(cluster), env) == (True, proxied), env


def test_the_systems_cas_are_found_as_kubectl_finds_them(setup):
    config = setup.config({"certificate-authority": None})
    ca = (setup.home / "ca.crt").read_text()
    damaged = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"

    def trusts(path, *env):
        """On a system whose /etc holds nothing but the lab's CA, at this path."""
        etc = Path(tempfile.mkdtemp(dir=setup.home))
        file = etc / path.removeprefix("/etc/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"# The lab\n{damaged}{ca}", newline="\r\n")
        wrapper = ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /etc && exec "$@"', etc]
        return setup.agree(config, env, wrapper)[0]

    assert trusts("/etc/ssl/certs/ca-certificates.crt")
    assert trusts("/etc/pki/tls/certs/ca-bundle.crt")
    assert trusts("/etc/ssl/ca-bundle.pem")
    assert not trusts("/etc/ssl/ca-bundle.pem", "SSL_CERT_FILE=/absent")
    assert not trusts("/etc/own/any-name")
    assert trusts("/etc/own/any-name", "SSL_CERT_FILE=/etc/own/any-name")
    assert trusts("/etc/own/any-name", "SSL_CERT_DIR=/absent:/etc/own")
    assert not trusts("/etc/ssl/certs/ca-certificates.crt", "SSL_CERT_FILE=/absent", "SSL_CERT_DIR=/absent")


def test_ipv6_and_verified_tls(setup):
    server = {"server": "https://[::1]:6443"}
    assert "certificate" in setup.run(setup.config(server), code=1)
    setup.run(setup.config(server | {"tls-server-name": "kubernetes.default.svc"}))
    setup.certificate()
    assert "certificate" in setup.run(setup.config({"certificate-authority": "crt"}), code=1)
    assert "turns off TLS" in setup.run(setup.config(server | {"insecure-skip-tls-verify": True}))


def test_impersonation_is_honoured(setup):
    assert 'User "nobody" cannot list' in setup.run(
        setup.config(user={"token": setup.token, "as": "nobody"}), code=1
    )
