"""Makes the installed providers available to `init`, and points them at the local AWS."""

import functools
import json
import os
import re
import shlex
from pathlib import Path

from rig import tools

_REGISTRIES = ("registry.terraform.io", "registry.opentofu.org")
_LARGE = ("aws", "google")
_FRONT = Path(__file__).with_name("provider_front.py")
_SERVICES = (
    *("autoscaling", "cloudformation", "cloudwatchlogs", "ec2", "eks", "elb", "elbv2"),
    *("dynamodb", "iam", "kms", "route53", "s3", "sts"),
)


def _installed(prefix: Path) -> dict[str, Path]:
    found = (prefix / "plugins").glob("*/hashicorp/*/*/*/terraform-provider-*")
    providers = {binary.parts[-4]: binary for binary in found}
    if not providers:
        raise FileNotFoundError(f"no providers in {prefix}: run scripts/setup")
    return providers


@functools.cache
def _types_named() -> str:
    """Every word in the repository that could be a type of a large provider."""
    trees = ("tests", "modules", "examples", "docs", "benchmarks", "scripts")
    files = [file for tree in trees for file in (tools.ROOT / tree).rglob("*")]
    texts = (
        file.read_bytes()
        for file in [*files, tools.ROOT / "README.md"]
        if file.suffix in (".py", ".tf", ".hcl", ".json", ".md")
    )
    words = {word for text in texts for word in re.findall(rb"(?:aws|google)_\w+", text)}
    return b"\n".join(words).decode()


def _launcher(binary: Path, types: Path) -> str:
    # A provider lives for seconds, most of which the default would spend collecting garbage.
    lines = ["#!/bin/sh", "export GOGC=off GOMEMLIMIT=1GiB"]
    if binary.parts[-4] in _LARGE and not os.environ.get("UNMOOR_TEST_DIRECT_PROVIDERS"):
        cache = tools.ROOT / ".tools/cache/provider-answers" / binary.name
        cache.mkdir(parents=True, exist_ok=True)
        front = [tools.VENV / "bin/python", "-I", _FRONT, binary, cache, types]
        # The front speaks no TLS, which the rig's environment turns off.
        lines.append(f'[ -n "$PLUGIN_CLIENT_CERT" ] || exec {shlex.join(map(str, front))}')
    return "\n".join([*lines, f'exec {shlex.quote(str(binary))} "$@"', ""])


def mirror(folder: Path, old_provider: bool = False) -> Path:
    """Fills a folder for `init -plugin-dir`.

    It holds launchers, because every Terraform command hashes each provider that it uses and the
    AWS one is over a gigabyte.
    """
    folder.mkdir(parents=True, exist_ok=True)
    types = folder / "types.txt"
    types.write_text(_types_named())
    providers = _installed(tools.CURRENT) | (_installed(tools.OLDEST) if old_provider else {})
    for binary in providers.values():
        for registry in _REGISTRIES:
            launcher = folder.joinpath(registry, *binary.parts[-5:])
            launcher.parent.mkdir(parents=True, exist_ok=True)
            launcher.write_text(_launcher(binary, types))
            launcher.chmod(0o755)
    return folder


def write_endpoints(configuration: Path, url: str) -> None:
    """Version 4 of the AWS provider ignores AWS_ENDPOINT_URL, so its blocks are overridden."""
    text = "\n".join(file.read_text() for file in configuration.glob("*.tf"))
    blocks = re.findall(r'provider\s+"aws"\s*\{([^{}]*)', text)
    aliases = [re.findall(r'\balias\s*=\s*"([^"]+)"', block) for block in blocks]
    endpoints = {"endpoints": dict.fromkeys(_SERVICES, url)}

    # An override needs a block to override.
    default = configuration / "rig_provider.tf.json"
    default.unlink(missing_ok=True)
    if all(aliases):
        default.write_text(json.dumps({"provider": {"aws": {}}}))
    overrides = [endpoints, *({"alias": alias[0], **endpoints} for alias in aliases if alias)]
    (configuration / "rig_override.tf.json").write_text(
        json.dumps({"provider": {"aws": overrides}})
    )
