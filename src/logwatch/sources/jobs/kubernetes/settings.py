"""The `kubernetes` key of the config."""

from msgspec import Struct

from logwatch.support.errors import InputError

_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"


class KubernetesSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    watch_pods: bool = False
    pod_logs_dir: str = "/var/log/pods"
    server: str | None = None
    """By default, the address that the kubelet gives every pod."""
    token_file: str = f"{_ACCOUNT}/token"
    ca_file: str = f"{_ACCOUNT}/ca.crt"

    def __post_init__(self) -> None:
        if self.server is not None and not self.server.startswith("https://"):
            raise InputError("kubernetes: server must start with https://, since the token is sent to it")
