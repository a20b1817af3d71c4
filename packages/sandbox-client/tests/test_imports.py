"""What the template imports, and what it leaves until it is used."""

import ast
from datetime import UTC, datetime, timedelta
from importlib.util import find_spec
import os
from pathlib import Path
import subprocess
import sys
from textwrap import dedent

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
import pytest

from sandbox_client.ha.imports.deferred import DEFERRED
from sandbox_client.ha.imports.watching import when_imported

HEAVY = """aiogithubapi av bleak boto3 habluetooth hass_nabucasa nacl numpy PIL
sqlalchemy homeassistant.components.frontend homeassistant.components.recorder"""


def run(code, *arguments, **variables):
    """Run code in a fresh interpreter, and return what it prints."""
    return subprocess.run(
        [sys.executable, "-c", dedent(code), *arguments],
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        check=True,
        text=True,
    ).stdout.splitlines()


def test_the_template_is_light_and_can_import_the_rest():
    imported, is_cloud, threads, lacking = run("""
        import os, sys
        from types import SimpleNamespace
        from sandbox_client.launch import template
        from sandbox_protocol.tables import preloads

        template.preload()
        print(*sys.modules)
        from homeassistant.helpers.network import is_cloud_connection
        from hass_nabucasa import remote
        remote.is_cloud_request.set(True)
        hass = SimpleNamespace(config=SimpleNamespace(components={"cloud"}))
        print(is_cloud_connection(hass))

        template.import_components(preloads.ON_REQUEST)
        print(len(os.listdir("/proc/self/task")))
        wanted = {f"homeassistant.components.{each}" for each in preloads.ON_REQUEST}
        print(*wanted.union(preloads.MODULES) - sys.modules.keys())
    """)

    assert "homeassistant.components.sensor" in imported.split()
    assert set(HEAVY.split()) & set(imported.split()) == set()
    assert (is_cloud, threads, lacking) == ("True", "1", "")


def test_a_recorder_that_is_imported_late_asks_main():
    seen = run("""
        from types import SimpleNamespace
        from sandbox_client.launch.child import import_runtime

        import_runtime()
        from sandbox_client.ha.components import history, statistics
        hass = SimpleNamespace(data={})
        statistics.open_queries(lambda kind: print(kind.__name__))
        statistics.open_recorder(hass, object(), SimpleNamespace(query=print))
        history.open_history(hass, print)
        print("importing")
        from homeassistant.components import recorder
        recorder.statistics.get_metadata(hass)
        recorder.history.get_last_state_changes(hass, 1, "sun.sun")
    """)

    assert seen == [
        "importing",
        "StatisticMeanType",
        "get_metadata {}",
        "get_last_state_changes {'number_of_states': 1, 'entity_id': 'sun.sun'}",
    ]


@pytest.mark.parametrize(("module", "package"), DEFERRED.items())
def test_a_deferred_name_is_only_called_or_looked_into(module, package):
    root = Path(find_spec("homeassistant").origin).parents[1]
    tree = ast.parse(root.joinpath(*module.split(".")).with_suffix(".py").read_bytes())
    deferred = {
        alias.asname or alias.name
        for node in tree.body
        if isinstance(node, ast.ImportFrom)
        and f"{'homeassistant.' * node.level}{node.module}".startswith(package)
        for alias in node.names
    }
    parents = {
        type(parent)
        for parent in ast.walk(tree)
        for node in ast.iter_child_nodes(parent)
        if isinstance(node, ast.Name)
        and node.id in deferred
        and getattr(parent, "func", node) is node
    }

    assert deferred
    assert parents <= {ast.Attribute, ast.Call, ast.arg}


def certify(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string(f"CN={path.stem}")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1)
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + timedelta(days=1))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("lamp")]), False)
        .sign(key, hashes.SHA256())
    )
    pem, form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    private = key.private_bytes(pem, form, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + private)
    return str(path)


def test_a_rare_tls_context_reads_its_certificates_when_it_is_used(tmp_path):
    trusted, forged = (certify(tmp_path / f"{e}.pem") for e in ("trusted", "forged"))
    code = """
        from contextlib import suppress
        import ssl, sys
        from sandbox_client.ha.imports.certificates import import_contexts

        import_contexts()
        from homeassistant.util import ssl as contexts
        rare = contexts.client_context(contexts.SSLCipherList.MODERN)
        usual, new = contexts.get_default_context(), contexts.create_client_context()
        for each in (usual, rare, new):
            print(ssl.SSLContext.cert_store_stats(each)["x509"])
        for path in sys.argv[1:]:
            server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            server.load_cert_chain(path)
            up, down = ssl.MemoryBIO(), ssl.MemoryBIO()
            near = rare.wrap_bio(down, up, server_hostname="lamp")
            far = server.wrap_bio(up, down, server_side=True)
            with suppress(ssl.SSLCertVerificationError):
                for end in (near, far, near, far):
                    with suppress(ssl.SSLWantReadError):
                        end.do_handshake()
            print(far.version() is not None)
    """

    seen = run(code, trusted, forged, REQUESTS_CA_BUNDLE=trusted)

    assert seen == ["1", "0", "1", "True", "False"]


def test_a_module_is_prepared_before_its_importer_gets_it(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "meta_path", [*sys.meta_path])
    (tmp_path / "watched.py").write_text("raise ImportError")
    when_imported("watched", lambda module: module.seen.append("early"))
    with pytest.raises(ImportError):
        __import__("watched")
    (tmp_path / "watched.py").write_text("seen = []")

    seen = __import__("watched").seen
    when_imported("watched", lambda module: module.seen.append("late"))
    del sys.modules["watched"]

    assert seen == ["early", "late"]


def test_a_fork_that_reads_the_templates_objects_copies_none():
    before, after = run("""
        import os, resource
        from sandbox_client.launch.sharing import prepare_to_fork

        def pages_copied():
            if not os.fork():
                faults = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
                for row in rows:
                    row[0]
                faults = resource.getrusage(resource.RUSAGE_SELF).ru_minflt - faults
                print(faults, flush=True)
                os._exit(0)
            os.wait()

        rows = [[str(each) * 20] for each in range(50_000)]
        pages_copied()
        prepare_to_fork()
        pages_copied()
    """)

    assert int(after) < 100 < 1000 < int(before)
