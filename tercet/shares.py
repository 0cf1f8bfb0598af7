"""Tells whether a path is on a network share."""

import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path, PurePath

# What Linux and macOS call them. A virtual machine's view of its host's disk is not among them.
NETWORK_TYPES = {
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "webdav", "afs", "ceph", "lustre", "gpfs", "beegfs"),
    *("fuse.sshfs", "fuse.glusterfs", "fuse.ceph-fuse", "fuse.rclone", "fuse.s3fs", "fuse.gcsfuse"),
    "fuse.gvfsd-fuse",
}
LINUX_MOUNTS = Path("/proc/self/mounts")


def share_type(path: PurePath) -> str:
    """Empty for a local disk. The path is resolved, which on Windows gives a mapped drive's share."""
    if path.drive:
        return "SMB" if path.drive.startswith("\\\\") else ""
    types = _mounts()
    nearest = next((types[str(place)] for place in (path, *path.parents) if str(place) in types), "")
    return nearest if nearest in NETWORK_TYPES else ""


def _mounts() -> dict[str, str]:
    """Each mount point's type of file system. Of two on one point, the later hides the earlier."""
    with suppress(OSError):  # a system that does not tell is trusted
        if sys.platform == "darwin":
            listing = subprocess.run(["/sbin/mount"], capture_output=True, errors="surrogateescape").stdout
            return dict(re.findall(r" on (/.*) \((\w+)", listing))
        rows = re.findall(r"^\S* (\S+) (\S+)", LINUX_MOUNTS.read_text(errors="surrogateescape"), re.M | re.A)
        return {re.sub(r"\\(\d{3})", lambda code: chr(int(code[1], 8)), point): kind for point, kind in rows}
    return {}
