"""docs/ci.md, as far as it can be run without the services."""

import json
import os
import shutil

import pytest
import yaml

from release.artifacts import VERSION
from rig import tools
from rig.aws.calls import ACCOUNT_ID
from rig.leftovers import Leftovers
from rig.manual import blocks

ROLE = f"arn:aws:iam::{ACCOUNT_ID}:role/deploy"


@pytest.fixture
def stack(aws, hosting, fetch):
    """An applied eks-cleanup from the registry, and an ENI for it to delete."""
    net = aws.seed.network()
    source = f"{hosting.registry_source}//modules/eks-cleanup"
    block = {"source": source, "version": VERSION, "vpc_id": net.vpc, "cluster_names": ["staging"]}
    tf, _ = fetch({"main.tf.json": json.dumps({"module": {"cleanup": block}})})
    tf.apply()
    aws.calls.clear()
    return tf, Leftovers(aws, "staging", net.vpc, net.subnets).cni_eni()


def test_github_actions(aws, run, stack, tmp_path):
    (workflow,) = blocks("docs/ci.md", "yaml", "name:")
    (tmp_path / "destroy.yml").write_text(workflow)
    tools_and_git = [tools.CURRENT / "bin", os.path.dirname(shutil.which("git")), "/usr/bin"]
    runner = {"PATH": os.pathsep.join(map(str, tools_and_git))}
    run("actionlint", tmp_path / "destroy.yml", env=runner).expect(0)

    tf, leaked = stack
    shutil.rmtree(tf.dir / ".terraform")
    # What configure-aws-credentials does.
    session = aws.client("sts").assume_role_with_web_identity(
        RoleArn=ROLE, RoleSessionName="GitHubActions", WebIdentityToken="token"
    )["Credentials"]
    runner |= {
        "AWS_ACCESS_KEY_ID": session["AccessKeyId"],
        "AWS_SECRET_ACCESS_KEY": session["SecretAccessKey"],
        "AWS_SESSION_TOKEN": session["SessionToken"],
        "TF_CLI_ARGS_init": f"-plugin-dir={tf.plugin_dir}",
    }
    *steps, upload = yaml.safe_load(workflow)["jobs"]["destroy"]["steps"]
    for step in filter(lambda step: "run" in step, steps):
        run("bash", "-ec", step["run"], env=runner | step.get("env", {}), cwd=tf.dir).expect(0)

    assert not aws.exists(leaked)
    assert "ec2:DeleteNetworkInterface" in (tf.dir / upload["with"]["path"]).read_text()


def test_atlantis(run, terraform, unpacked, tmp_path):
    (settings,) = blocks("docs/ci.md", "yaml", "workflows:")
    *built_in, step = yaml.safe_load(settings)["workflows"]["default"]["plan"]["steps"]
    assert built_in == ["init", "plan", "show"]
    tf = terraform('resource "terraform_data" "doomed" {}')
    tf.apply()
    shown = tmp_path / "default.json"
    shown.write_text(json.dumps(tf.plan("-destroy")))
    command, env = ["/bin/sh", "-c", step["run"]], {"PATH": str(unpacked), "SHOWFILE": str(shown)}

    assert "terraform_data.doomed" in run(*command, env=env).expect(0).stdout

    shown.write_text("{")
    run(*command, env=env).expect(1)


def test_hcp_terraform(aws, env, stack, tmp_path):
    tf, leaked = stack
    (tmp_path / "token").write_text("token")
    profile = f"[default]\nrole_arn = {ROLE}\nweb_identity_token_file = {tmp_path / 'token'}\n"
    (tmp_path / "config").write_text(profile)
    env["AWS_CONFIG_FILE"] = str(tmp_path / "config")
    # The provider trades the token before it has read AWS_ENDPOINT_URL.
    env["AWS_ENDPOINT_URL_STS"] = aws.url
    del env["AWS_ACCESS_KEY_ID"], env["AWS_SECRET_ACCESS_KEY"]

    tf.run("plan", "-destroy", "-out=tfplan")
    tf.dir = tf.dir.rename(tmp_path / "another-runner")
    tf.run("apply", "tfplan")

    assert not aws.exists(leaked)
    assert aws.helper_calls("sts:AssumeRoleWithWebIdentity")
