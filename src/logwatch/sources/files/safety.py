"""Opens logs on a node whose users could point us at files that they may not read themselves."""

import errno
import fcntl
import os
import pwd
import stat
import struct
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from logwatch.sources.files.watch import Watch
from logwatch.sources.globs import is_within
from logwatch.sources.layouts import is_container_log

_FS_IOC_GETVERSION = 0x80087601
_READ, _SEARCH = 4, 1


class RefusedError(OSError):
    def __init__(self, reason: str) -> None:
        super().__init__(errno.EPERM, reason)


class Opened(NamedTuple):
    fd: int
    path: str
    """The path has every link resolved."""
    status: os.stat_result


def path_of(fd: int) -> str:
    return os.readlink(f"/proc/self/fd/{fd}")


def inode_generation(fd: int) -> int:
    try:
        return int(struct.unpack("I4x", fcntl.ioctl(fd, _FS_IOC_GETVERSION, bytes(8)))[0])
    except OSError:
        return 0


def _is_trusted_link(link: os.stat_result) -> bool:
    return stat.S_ISLNK(link.st_mode) and link.st_uid in (0, os.geteuid())


def resolve_root(root: str) -> str:
    """A user's link on the way to the watched folder counts only if it leads to something of that user's."""
    path = root
    while path != "/":
        if os.path.islink(path):
            link = os.lstat(path)
            if not _is_trusted_link(link) and os.stat(path).st_uid != link.st_uid:
                raise RefusedError(f"{path} is a user's link to a folder that is not theirs")
        path = os.path.dirname(path)
    return os.path.realpath(root)


def _has_acl(path: str) -> bool:
    try:
        return bool(os.getxattr(path, "system.posix_acl_access"))
    except OSError:
        return False


def _allows(path: str, status: os.stat_result, uid: int, groups: list[int], access: int) -> bool:
    if status.st_uid == uid:
        return bool(status.st_mode >> 6 & access)
    if _has_acl(path):
        return _acl_allows(os.getxattr(path, "system.posix_acl_access"), status, uid, groups, access)
    return bool(status.st_mode >> (3 if status.st_gid in groups else 0) & access)


def _acl_allows(acl: bytes, status: os.stat_result, uid: int, groups: list[int], access: int) -> bool:
    named_user, owning_group, named_group = 0x02, 0x04, 0x08
    entries = list(struct.iter_unpack("<HHI", acl[4:]))
    grants = [bits for tag, bits, who in entries if tag == named_user and who == uid] or [
        bits
        for tag, bits, who in entries
        if (tag == owning_group and status.st_gid in groups) or (tag == named_group and who in groups)
    ]
    if not grants:
        return bool(status.st_mode & access)
    return any(bits & status.st_mode >> 3 & access for bits in grants)  # The group bits hold the ACL's mask.


def could_read(uid: int, path: str, status: os.stat_result) -> bool:
    if uid == 0:
        return True
    try:
        user = pwd.getpwuid(uid)
        groups = os.getgrouplist(user.pw_name, user.pw_gid)
    except KeyError:
        groups = []
    allowed = _allows(path, status, uid, groups, _READ)
    while allowed and path != "/":
        path = os.path.dirname(path)
        allowed = _allows(path, os.stat(path), uid, groups, _SEARCH)
    return allowed


def _check(name: str, path: str, status: os.stat_result, watch: Watch, trees: Iterable[str]) -> None:
    if not stat.S_ISREG(status.st_mode):
        raise RefusedError("not a regular file")
    if watch.reader_uid is not None:
        if not could_read(watch.reader_uid, path, status):
            raise RefusedError("the job's owner could not read it")
    elif path != name and not any(is_within(path, tree) for tree in trees):
        given_by_name = watch.glob.is_literal and name == watch.pattern
        made_by_kubelet = is_container_log(name) and is_container_log(path)
        if not ((given_by_name or made_by_kubelet) and _is_trusted_link(os.lstat(name))):
            raise RefusedError("a link that leads out of the watched folders")


def open_log(name: str, watch: Watch, trees: Iterable[str]) -> Opened:
    """Check and open the file through one handle, so that swapping a link between the two gains nothing."""
    handle = os.open(name, os.O_PATH)  # Unlike a real open, this does nothing to a device or FIFO.
    try:
        status, path = os.fstat(handle), path_of(handle)
        if not status.st_nlink:
            path = path.removesuffix(" (deleted)")
        _check(name, path, status, watch, trees)
        fd = os.open(f"/proc/self/fd/{handle}", os.O_RDONLY | os.O_NONBLOCK)
        # Without O_NOATIME, each read after a write also writes the inode. Only the owner and root may set it.
        with suppress(OSError):
            fcntl.fcntl(fd, fcntl.F_SETFL, os.O_NONBLOCK | os.O_NOATIME)
        return Opened(fd, path, status)
    finally:
        os.close(handle)
