"""The TLS credentials of a local cluster."""

import ssl
from contextlib import suppress
from typing import Any

from distributed import Security


class _Socket(ssl.SSLSocket):
    """Python leaves a broken pipe in OpenSSL's list of errors, which a whole thread shares.

    The thread's next reads would then fail on sound connections, and dask would lose workers.
    """

    def close(self) -> None:
        super().close()
        # Python has no call to empty that list, but does so when it refuses a cipher.
        with suppress(ssl.SSLError):
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).set_ciphers("no such cipher")


class LocalSecurity(Security):
    """dask's security, with connections that outlive the breaking of others."""

    def get_connection_args(self, role: str) -> dict[str, Any]:
        return _with_own_sockets(super().get_connection_args(role))

    def get_listen_args(self, role: str) -> dict[str, Any]:
        return _with_own_sockets(super().get_listen_args(role))


def _with_own_sockets(arguments: dict[str, Any]) -> dict[str, Any]:
    arguments["ssl_context"].sslsocket_class = _Socket
    return arguments
