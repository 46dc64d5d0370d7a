"""The system-call filter, as a classic BPF program (see seccomp(2)).

Namespaces leave three doors open: a Unix socket can be reached through a read-only mount, a vsock reaches the
hypervisor from any network namespace, and the kernel's key rings are shared.
"""

from __future__ import annotations

# Machine -> its AUDIT_ARCH value, and the numbers of socket, socketpair and add_key (then request_key and keyctl).
MACHINES = {
    "x86_64": (0xC000003E, 41, 53, 248),
    "aarch64": (0xC00000B7, 198, 199, 217),
}
_IO_URING_SETUP = 425  # a ring can open sockets with no further system call
_X32 = 0x40000000

_NUMBER, _ARCH, _FIRST_ARGUMENT, _SECOND_ARGUMENT = 0, 4, 16, 24  # offsets in struct seccomp_data
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_ALLOW, _EPERM, _ENOSYS = 0x7FFF0000, 0x00050001, 0x00050026
_INET, _INET6, _NETLINK = 2, 10, 16
_STREAM, _SEQPACKET, _TYPE_BITS = 1, 5, 0xF


def program(machine: str) -> bytes:
    arch, socket, socketpair, add_key = MACHINES[machine]
    families = _step(_LOAD, _FIRST_ARGUMENT) + _allow_only(_INET, _INET6, _NETLINK)
    # One end of a datagram pair can still be pointed at any path.
    pairs = _step(_LOAD, _SECOND_ARGUMENT) + _step(_AND, _TYPE_BITS) + _allow_only(_STREAM, _SEQPACKET)
    absent = _step(_RETURN, _ENOSYS)
    return b"".join(
        [
            _step(_LOAD, _ARCH),
            _step(_IF_EQUAL, arch, skip_if_true=1) + absent,
            _step(_LOAD, _NUMBER),
            _when(_IF_AT_LEAST, _X32, absent),
            _when(_IF_EQUAL, socket, families),
            _when(_IF_EQUAL, socketpair, pairs),
            *[_when(_IF_EQUAL, number, absent) for number in (_IO_URING_SETUP, add_key, add_key + 1, add_key + 2)],
            _step(_RETURN, _ALLOW),
        ]
    )


def _allow_only(*values: int) -> bytes:
    return b"".join([_when(_IF_EQUAL, value, _step(_RETURN, _ALLOW)) for value in values]) + _step(_RETURN, _EPERM)


def _when(test: int, value: int, steps: bytes) -> bytes:
    return _step(test, value, skip_if_false=len(steps) // 8) + steps


def _step(code: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return bytes([code, 0, skip_if_true, skip_if_false]) + value.to_bytes(4, "little")
