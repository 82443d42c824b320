import socket
import ssl
from concurrent.futures import ThreadPoolExecutor

import pytest

from genesift.execution.security import LocalSecurity


def connected(security):
    """Both ends of a TLS connection."""
    near, far = socket.socketpair()
    server = security.get_listen_args("scheduler")["ssl_context"]
    client = security.get_connection_args("worker")["ssl_context"]
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(client.wrap_socket, far)
        return server.wrap_socket(near, server_side=True), other.result()


def test_a_broken_connection_leaves_the_others_sound():
    security = LocalSecurity.temporary()
    (broken, gone), (sound, peer) = connected(security), connected(security)
    gone.close()
    with broken, pytest.raises(OSError):
        broken.sendall(b"lost")
    with sound, peer:
        sound.setblocking(False)
        with pytest.raises(ssl.SSLWantReadError):
            sound.recv(1)
