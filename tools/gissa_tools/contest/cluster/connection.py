"""How the coach and the workers find and trust each other: worker.json, and the settings of Dask.

There are two self-signed certificates, the coach's and the workers', and each side trusts only the other's.
The coach's key is not in worker.json, so one worker cannot pose as the coach to another.
"""

import asyncio
import logging
import threading
import warnings
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated

import dask
import msgspec
from distributed.security import Security

from gissa.errors import UserError
from gissa.files import MIB, read_bytes, write_bytes
from gissa_tools.contest.addresses import EVERY_NETWORK, own_addresses

WORKER_FILE = "worker.json"
_COACH_KEY_FILE = "coach-key.pem"
_VALIDITY = timedelta(days=3650)  # It reaches as far back too, since a classroom's clocks can be far off.
_DASK_SETTINGS = {
    "distributed.comm.timeouts.connect": "10s",
    "distributed.comm.timeouts.tcp": "30s",  # After this long without an answer, a link counts as cut.
    "distributed.admin.large-graph-warning-threshold": "1 TB",
    "distributed.worker.profile.enabled": False,
}


class WorkerFile(msgspec.Struct, frozen=True, kw_only=True):
    """The content of worker.json."""

    hosts: Annotated[list[str], msgspec.Meta(min_length=1)]  # A worker tries each of the coach's addresses.
    port: Annotated[int, msgspec.Meta(ge=0, le=65535)]
    coach_certificate: str
    certificate: str
    key: str

    def security(self) -> Security:
        return Security(
            require_encryption=True,
            tls_ca_file=self.coach_certificate,
            tls_worker_cert=self.certificate,
            tls_worker_key=self.key,
        )


def read_worker_file(path: Path) -> WorkerFile:
    try:
        worker_file = msgspec.json.decode(read_bytes(path, MIB), type=WorkerFile)
        worker_file.security().get_connection_args("worker")  # This checks the key and the certificates.
    except (ValueError, OSError) as error:
        raise UserError(f"{path} cannot be used as the {WORKER_FILE} of a contest: {error}.") from None
    return worker_file


class CoachCredentials:
    """The keys and the port are kept, so that workers find a restarted contest by themselves."""

    def __init__(self, results: Path) -> None:
        self.path = results / WORKER_FILE
        key_path = results / _COACH_KEY_FILE
        if self.path.exists() and key_path.exists():
            self._worker_file = read_worker_file(self.path)
        else:
            self.path.unlink(missing_ok=True)
            coach_key, coach_certificate = _make_certificate("gissa coach")
            key, certificate = _make_certificate("gissa worker")
            write_bytes(key_path, coach_key.encode(), private=True)
            self._worker_file = WorkerFile(
                hosts=[], port=0, coach_certificate=coach_certificate, certificate=certificate, key=key
            )
        self.port = self._worker_file.port  # With 0, the system chooses one.
        self.security = Security(
            require_encryption=True,
            tls_ca_file=self._worker_file.certificate,
            tls_scheduler_cert=self._worker_file.coach_certificate,
            tls_scheduler_key=str(key_path),
        )

    def write_worker_file(self, host: str, port: int) -> None:
        hosts = own_addresses() if host == EVERY_NETWORK else [host]
        worker_file = msgspec.structs.replace(self._worker_file, hosts=hosts, port=port)
        write_bytes(self.path, msgspec.json.format(msgspec.json.encode(worker_file)) + b"\n", private=True)


def _make_certificate(name: str) -> tuple[str, str]:
    """Return a new private key and its self-signed certificate, as PEM."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes
    from cryptography.hazmat.primitives.asymmetric import ec
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    now = datetime.now(UTC)
    certificate = x509.CertificateBuilder(
        issuer_name=subject,
        subject_name=subject,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=now - _VALIDITY,
        not_valid_after=now + _VALIDITY,
    ).sign(key, hashes.SHA256())
    key_text = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()
    return key_text, certificate.public_bytes(Encoding.PEM).decode()


class WithoutHttp:
    """Dask's servers open an HTTP port even without a dashboard, and no setting turns that off."""

    def start_http_server(self, *_: object, **__: object) -> None:
        pass


def configure_dask() -> None:
    """Dask's log is silenced, since it has a traceback whenever a machine leaves, which is routine here."""
    dask.config.set(_DASK_SETTINGS)
    for library in ("distributed", "tornado", "tornado.application", "asyncio"):
        logger = logging.getLogger(library)
        logger.handlers = [logging.NullHandler()]
        logger.propagate = False
    warnings.filterwarnings("ignore", module="distributed")


def start_event_loop() -> asyncio.AbstractEventLoop:
    """Return a loop for Dask, which runs in a thread of its own until the process ends."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
