"""Reads a little from many files in one release of the GIL."""

from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdlib cimport free, malloc
from posix.types cimport off_t
from posix.unistd cimport pread

cdef enum:
    LIMIT = 1024

PEEK_BYTES = LIMIT


cdef struct Request:
    int fd
    off_t offset
    ssize_t size
    char text[LIMIT]


def peek(list places):
    cdef Py_ssize_t i, count = len(places)
    cdef Request *requests = <Request *>malloc((count + 1) * sizeof(Request))
    if requests == NULL:
        raise MemoryError()
    try:
        for i in range(count):
            requests[i].fd, requests[i].offset = places[i]
        with nogil:
            for i in range(count):
                requests[i].size = pread(requests[i].fd, requests[i].text, LIMIT, requests[i].offset)
        return [PyBytes_FromStringAndSize(requests[i].text, max(0, requests[i].size)) for i in range(count)]
    finally:
        free(requests)
