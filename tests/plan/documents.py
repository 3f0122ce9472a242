"""Plans written by hand, for versions and providers that the tests do not run."""

import re

Values = dict | None


def _parts(address: str) -> dict:
    found = re.fullmatch(r'(?:(module\..*)\.)?(\w+)\.(\w+)(?:\[(?:(\d+)|"(.*)")\])?', address)
    module, kind, name, index, key = found.groups()
    parts = {"address": address, "mode": "managed", "type": kind, "name": name}
    parts["provider_name"] = f"registry.terraform.io/hashicorp/{kind.split('_')[0]}"
    if module:
        parts["module_address"] = module
    if index or key:
        parts["index"] = key or int(index)
    return parts


def change(address: str, before: Values, after: Values, *actions: str, **fields: object) -> dict:
    implied = "create" if before is None else "delete" if after is None else "no-op"
    body = {"actions": list(actions or [implied]), "before": before, "after": after}
    body["after_unknown"] = {"id": True} if "create" in body["actions"] else {}
    return _parts(address) | {"change": body} | fields


def leaves(address: str, **values: object) -> dict:
    reason = "each_key" if address.endswith('"]') else "no_resource_config"
    before = {"id": f"id-of-{address}"} | values
    return change(address, before, None, action_reason=f"delete_because_{reason}")


def arrives(address: str, **values: object) -> dict:
    return change(address, None, values)


def _values(changes: list[dict], side: str, short_addresses: bool = False) -> dict:
    modules: dict[str | None, list[dict]] = {}
    for one in changes:
        if one["change"][side] is not None:
            kept = "address", "mode", "type", "name", "index", "provider_name"
            resource = {key: one[key] for key in kept if key in one}
            if short_addresses:
                resource["address"] = f"{one['type']}.{one['name']}"
            resource |= {"schema_version": 0, "values": one["change"][side]}
            modules.setdefault(one.get("module_address"), []).append(resource)
    root = {"resources": modules.pop(None)} if None in modules else {}
    if modules:
        root["child_modules"] = [{"address": k, "resources": v} for k, v in modules.items()]
    return {"root_module": root}


def _configuration(declared: list[dict]) -> dict:
    root: dict = {}
    for one in declared:
        module = root
        for name in re.findall(r"module\.(\w+)", one.get("module_address", "")):
            calls = module.setdefault("module_calls", {})
            module = calls.setdefault(name, {"source": f"./{name}", "module": {}})["module"]
        block = {key: one[key] for key in ("mode", "type", "name")}
        block["address"] = f"{one['type']}.{one['name']}"
        block["provider_config_key"] = one["type"].split("_")[0]
        if "index" in one:
            repetition = "count" if isinstance(one["index"], int) else "for_each"
            block[f"{repetition}_expression"] = {"references": ["var.wanted"]}
        if block not in module.setdefault("resources", []):
            module["resources"].append(block)
    return {"root_module": root}


def plan(*changes: dict, version: str = "1.15.5") -> dict:
    """Shaped as `version` writes it. Modules nest one level deep."""
    release = tuple(map(int, version.split(".")[:2]))
    listed = [dict(one) for one in changes]
    for one in listed:
        if release < (1, 1):
            one.pop("action_reason", None)
        if release == (0, 12):
            one["provider_name"] = one["type"].split("_")[0]
    heading = {
        "format_version": {(0, 12): "0.1", (1, 0): "0.2"}.get(release, "1.2"),
        "terraform_version": version,
    }
    # The state in a plan of 0.12 gives addresses without their module and key.
    state = _values(listed, "before", short_addresses=release == (0, 12))
    declared = [one for one in listed if one["change"]["after"] is not None]
    ending = {"applyable": True, "complete": True, "errored": False} if release >= (1, 8) else {}
    return {
        **heading,
        "planned_values": _values(listed, "after"),
        "resource_changes": listed,
        "prior_state": heading | {"values": state},
        "configuration": _configuration(declared),
        **ending,
    }
