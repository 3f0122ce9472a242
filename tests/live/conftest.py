import pytest

from live.check import LiveCheck
from modules.support import load_managed_policies
from rig import providers


@pytest.fixture
def live(aws, run, tmp_path):
    load_managed_policies(aws)
    aws.delays.draining = 4
    mirror = providers.mirror(tmp_path / "plugins")
    settings = tmp_path / "cli.tfrc"
    settings.write_text(f'provider_installation {{\n filesystem_mirror {{ path = "{mirror}" }}\n}}')
    run.env = run.env | {"TF_CLI_CONFIG_FILE": str(settings)}
    return LiveCheck(aws, run, tmp_path / "run")
