"""Builds a seccomp filter that stops a program from connecting to anything.

A network namespace does not cover unix sockets that have a path, and a read-only mount does not
stop a connection to one. Without this, a program that can see docker.sock could use it.
"""

import errno
import platform
import socket
import struct
from typing import NamedTuple

# These are classic BPF instructions, and the results of a filter: see seccomp(2).
LOAD, AND, IF_EQUAL, IF_AT_LEAST, RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
ALLOW, FAIL_WITH = 0x7FFF0000, 0x00050000
# These are offsets in the kernel's description of a system call.
NUMBER, ARCHITECTURE, FIRST_ARGUMENT, SECOND_ARGUMENT = 0, 4, 16, 24
FIRST_X32_CALL, IO_URING_SETUP, SOCKET_TYPE_BITS = 0x40000000, 425, 0xF


class Processor(NamedTuple):
    """The id by which the kernel knows an architecture, and the numbers of its system calls."""

    audit_id: int
    socket: int
    socketpair: int
    connect: int


PROCESSORS = {
    "x86_64": Processor(0xC000003E, socket=41, socketpair=53, connect=42),
    "aarch64": Processor(0xC00000B7, socket=198, socketpair=199, connect=203),
}


def connection_filter() -> bytes | None:
    """Return the filter as bubblewrap reads it, or None if this processor is not a known one."""
    processor = PROCESSORS.get(platform.machine())
    if processor is None:
        return None
    # Each is an operation, its operand, and where to go if a test holds and if it does not.
    tests = [
        (LOAD, ARCHITECTURE, "", ""),
        (IF_EQUAL, processor.audit_id, "", "unsupported"),
        (LOAD, NUMBER, "", ""),
        (IF_AT_LEAST, FIRST_X32_CALL, "unsupported", ""),
        # io_uring can connect with no system call that the filter would see.
        (IF_EQUAL, IO_URING_SETUP, "unsupported", ""),
        (IF_EQUAL, processor.connect, "unreachable", ""),
        (IF_EQUAL, processor.socket, "new socket", ""),
        (IF_EQUAL, processor.socketpair, "new socket", "allowed"),
    ]
    # A datagram, as to syslog, is sent with no connection.
    new_socket = [
        (LOAD, FIRST_ARGUMENT, "", ""),
        (IF_EQUAL, socket.AF_UNIX, "", "allowed"),
        (LOAD, SECOND_ARGUMENT, "", ""),
        (AND, SOCKET_TYPE_BITS, "", ""),
        (IF_EQUAL, socket.SOCK_STREAM, "allowed", ""),
        (IF_EQUAL, socket.SOCK_SEQPACKET, "allowed", "unreachable"),
    ]
    results = {
        "allowed": ALLOW,
        "unreachable": FAIL_WITH | errno.ENETUNREACH,
        "unsupported": FAIL_WITH | errno.ENOSYS,
    }
    steps = [*tests, *new_socket]
    places = {name: len(steps) + index for index, name in enumerate(results)}
    places["new socket"] = len(tests)
    steps += [(RETURN, result, "", "") for result in results.values()]
    program = b""
    for index, (operation, operand, *targets) in enumerate(steps):
        skips = [places[target] - index - 1 if target else 0 for target in targets]
        program += struct.pack("=HBBI", operation, *skips, operand)
    return program
