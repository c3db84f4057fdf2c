"""The addresses at which other machines can reach this one."""

import socket

LOOPBACK = "127.0.0.1"
EVERY_NETWORK = "0.0.0.0"


def own_addresses() -> list[str]:
    """Return this machine's addresses, and last its name, which may outlast them.

    The system lists real network cards before those of containers and tunnels.
    """
    import psutil

    interfaces = psutil.net_if_stats()
    addresses = [
        address.address
        for name, of_interface in psutil.net_if_addrs().items()
        for address in of_interface
        if name in interfaces and interfaces[name].isup
        if address.family == socket.AF_INET and not address.address.startswith("127.")
    ]
    return [*addresses, socket.gethostname()]
