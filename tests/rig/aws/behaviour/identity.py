"""Who is calling, for how long their credentials last, and what their policy allows."""

import secrets
import time
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from typing import Any

from rig.aws import calls
from rig.aws.behaviour.exchange import Exchange, Fields, handles
from rig.aws.calls import ACCOUNT_ID, AwsError, Call
from rig.aws.world import Session, World

USER_ARN = f"arn:aws:iam::{ACCOUNT_ID}:user/tester"
_ROLE_ID = "AROALOCALTESTROLE0000"


def authorize(world: World, call: Call) -> None:
    if session := world.sessions.get(call.access_key):
        call.role_arn = session.role_arn
        if time.time() >= session.expires:
            raise calls.expiry(call)
    needs_grant = call.by_helper and call.action != "sts:GetCallerIdentity"
    if needs_grant and _decision(world.policy, call.action) != "allowed":
        raise calls.denial(call)
    for second in call.permissions[1:]:
        if needs_grant and _decision(world.policy, second) != "allowed":
            raise AwsError("AccessDenied", f"User is not authorized to perform: {second}", 403)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _decision(policy: Fields | None, action: str) -> str:
    """Reads actions only: resources and conditions always match."""
    if policy is None:
        return "allowed"
    effects = {
        statement["Effect"]
        for statement in _as_list(policy["Statement"])
        if any(fnmatchcase(action.lower(), glob.lower()) for glob in _as_list(statement["Action"]))
    }
    if "Deny" in effects:
        return "explicitDeny"
    return "allowed" if effects else "implicitDeny"


def _caller(session: Session) -> Fields:
    account, role = session.role_arn.split(":")[4], session.role_arn.rpartition("/")[2]
    return {
        "Account": account,
        "Arn": f"arn:aws:sts::{account}:assumed-role/{role}/{session.name}",
        "UserId": f"{_ROLE_ID}:{session.name}",
    }


@handles("sts", "AssumeRole", "AssumeRoleWithWebIdentity")
def assume_role(exchange: Exchange) -> Fields:
    world, params = exchange.region.world, exchange.params
    lifetime = world.role_lifetime or params.get("DurationSeconds", 3600)
    access_key = f"ASIA{secrets.token_hex(8).upper()}"
    session = world.sessions[access_key] = Session(
        params["RoleArn"],
        params["RoleSessionName"],
        secret_key=f"session-secret-{secrets.token_hex(12)}",
        expires=time.time() + lifetime,
    )
    caller = _caller(session)
    return {
        "AssumedRoleUser": {"Arn": caller["Arn"], "AssumedRoleId": caller["UserId"]},
        "Credentials": {
            "AccessKeyId": access_key,
            "SecretAccessKey": session.secret_key,
            "SessionToken": f"session-token-{secrets.token_hex(12)}",
            "Expiration": datetime.fromtimestamp(session.expires, UTC),
        },
    }


@handles("sts", "GetCallerIdentity")
def caller_identity(exchange: Exchange) -> Fields:
    if session := exchange.region.world.sessions.get(exchange.call.access_key):
        return _caller(session)
    return {"Account": ACCOUNT_ID, "Arn": USER_ARN, "UserId": "AIDALOCALTESTUSER0000"}


@handles("iam", "GetRole")
def get_role(exchange: Exchange) -> Fields:
    """A role that was assumed exists, even if nobody created it."""
    name = exchange.params["RoleName"]
    try:
        return exchange.moto()
    except AwsError:
        for session in exchange.region.world.sessions.values():
            if session.role_arn.endswith(f"/{name}"):
                path = session.role_arn.partition(":role")[2].removesuffix(name)
                role = {"Arn": session.role_arn, "Path": path, "RoleName": name, "RoleId": _ROLE_ID}
                return {"Role": role | {"CreateDate": datetime.now(UTC)}}
        raise


@handles("iam", "SimulatePrincipalPolicy")
def simulate_policy(exchange: Exchange) -> Fields:
    if ":assumed-role/" in exchange.params["PolicySourceArn"]:
        raise AwsError("InvalidInput", "PolicySourceArn must be a user, a group or a role")
    world, entries = exchange.region.world, exchange.params.get("ContextEntries", [])
    context = {entry["ContextKeyName"]: entry["ContextKeyValues"] for entry in entries}
    policy = world.policy and {
        "Statement": [
            statement
            for statement in _as_list(world.policy["Statement"])
            if _applies_in_simulation(statement, context)
        ]
    }
    locked_to = world.simulated_regions
    passes_lock = locked_to is None or any(
        region in locked_to for region in context.get("aws:RequestedRegion", [])
    )
    results = [
        {
            "EvalActionName": action,
            "EvalResourceName": "*",
            "EvalDecision": _decision(policy, action) if passes_lock else "explicitDeny",
            "OrganizationsDecisionDetail": {"AllowedByOrganizations": passes_lock},
        }
        for action in exchange.params["ActionNames"]
    ]
    return {"EvaluationResults": results, "IsTruncated": False}


def _applies_in_simulation(statement: Fields, context: Fields) -> bool:
    """The simulator asks about every resource, and knows only the context that it is given."""
    nulls = statement.get("Condition", {}).get("Null", {})
    has_its_keys = all(key in context for key, is_null in nulls.items() if is_null == "false")
    return has_its_keys and statement.get("Resource", "*") == "*"
